package impact

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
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

// Try runs objects on a node, among the rules that the store has already.
func Try(store *cluster.Store, node string, given []cluster.RuleObject, now time.Time) (Trial, error) {
	rules, _ := Edit(store.Rules(), given, false)
	in, exists := store.Input(node, now)
	if !exists {
		return Trial{}, cluster.ErrNoNode
	}
	in.Rules = rules.Rules
	p, err := waitOut(decide.New(store.Policy()), in, time.Time{}, func(nodeplan.Key, *rule.Rule) {})
	if err != nil {
		return Trial{}, err
	}
	isGiven := func(source ledger.Source) bool {
		return slices.ContainsFunc(given, func(o cluster.RuleObject) bool { return decide.ObjectSource(o.Object) == source.Object() })
	}
	trial := Trial{Node: node, Outputs: []Change{}}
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
		if source := rules.Source(o.Rule); o.Verdict == rule.Unknown && isGiven(source) {
			trial.Errors = append(trial.Errors, source.Describe()+": "+o.Cause.Text)
		}
	}
	slices.SortFunc(trial.Outputs, func(a, b Change) int { return a.NodeKey().Compare(b.NodeKey()) })
	slices.Sort(trial.Errors)
	return trial, nil
}
