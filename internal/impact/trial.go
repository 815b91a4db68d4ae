package impact

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/words"
)

// Trial is all that some rules give one node, once no delay or brake is left.
type Trial struct {
	Node string `json:"node"`
	// Outputs are all Add, or Skip for one that would not be written.
	Outputs []Change `json:"outputs"`
	// Errors are the rules that fail or cannot be told, and the @ values that lead nowhere.
	Errors []string `json:"errors,omitempty"`
}

// Try runs objects on some nodes, among the rules that the store has already.
func Try(store *cluster.Store, nodes []string, given []cluster.RuleObject, now time.Time) ([]Trial, error) {
	rules, _ := Edit(store.Rules(), given, false)
	sources := map[ledger.Source]bool{}
	for _, o := range given {
		sources[decide.ObjectSource(o.Object)] = true
	}
	return finalPasses(store, nodes, rules, now, func(_ *corev1.Node, p pass) Trial {
		return p.trial(func(source ledger.Source) bool { return sources[source.Object()] })
	})
}

func (p pass) trial(isGiven func(ledger.Source) bool) Trial {
	trial := Trial{Node: p.in.Node.Name, Outputs: []Change{}}
	for _, w := range p.decision.Desired.Wants {
		if slices.ContainsFunc(p.decision.Sources[w.Key], isGiven) {
			trial.Outputs = append(trial.Outputs, Change{Op: Add, Kind: w.Kind, Key: w.Name, To: w.Text, Detail: words.Detail(w.Value)})
		}
	}
	for _, n := range p.decision.Skipped {
		if !isGiven(n.Source) {
			continue
		}
		if strings.Contains(n.Reason, "has no @") {
			trial.Errors = append(trial.Errors, fmt.Sprintf("%s: %s: %s", n.Source.Describe(), n.Key, n.Reason))
		} else {
			trial.Outputs = append(trial.Outputs, Change{Op: Skip, Kind: n.Kind, Key: n.Name, Why: n.Reason})
		}
	}
	for _, o := range p.decision.Result.Outcomes {
		if source := p.in.Rules.Source(o.Rule); o.Verdict == rule.Unknown && isGiven(source) {
			trial.Errors = append(trial.Errors, source.Describe()+": "+o.Cause.Text)
		}
	}
	slices.SortFunc(trial.Outputs, func(a, b Change) int { return a.NodeKey().Compare(b.NodeKey()) })
	slices.Sort(trial.Errors)
	return trial
}
