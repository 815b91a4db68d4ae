package askcmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/explain"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/words"
)

func explainCommand() *cobra.Command {
	var q question
	c := &cobra.Command{
		Use:   "explain NODE [KEY]",
		Short: "Say where a Node's keys came from, or why one is missing",
		Long: `Say where each label, annotation, taint, resource and condition of a Node came from, and
whether it is held. With a KEY, also show each rule that could give it, with the values
wanted and found.

Exit codes: 0, or 3 if KEY is not on the Node; 1 if there is no answer, 2 for a wrong
command line.`,
		Example: `  earmark explain gpu-7
  earmark explain gpu-7 example.com/gpu-pool
  earmark explain gpu-7 cpu-cpuid.AVX512F -o json`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: q.source.CompleteNodes(1),
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 2 && args[1] == "" {
				return usage("KEY is empty")
			}
			e, err := ask(c, &q, func(s *connect.Session) (*explain.Explanation, error) {
				found, err := decideNode(s, nodeName(args[0]))
				if err != nil {
					return nil, err
				} else if len(args) == 2 {
					return found.Key(args[1]), nil
				}
				return found.Node(), nil
			}, q.drawExplanation)
			if err != nil {
				return err
			}
			return verdict(e.Asked == "" || e.Found())
		},
	}
	q.add(c)
	q.addAll(c)
	q.source.AddOffline(c)
	q.source.AddConfig(c)
	return c
}

// decideNode reads the whole fleet only if the node has to ask the brake, whose answer depends on the others.
func decideNode(s *connect.Session, name string) (explain.Case, error) {
	s.NoteAssumptions()
	store, err := s.Node(name)
	if err != nil {
		return explain.Case{}, err
	}
	found := explain.Case{Policy: store.Policy()}
	found.Input, _ = store.Input(name, s.Now)
	found.Input.Rules, found.Input.Trace, found.Input.Admit = store.Rules().Rules, true, func(brake.Demand) bool { return false }
	if found.Decision, err = decide.New(found.Policy).Decide(found.Input); err != nil || len(found.Decision.Refused) == 0 {
		return found, err
	}
	if store, err = s.Fleet(); err != nil {
		return found, err
	}
	evaluator := store.NewEvaluator(store.Rules(), store.BrakeHistory(s.Now), s.Now)
	evaluator.Trace = true
	found.Input, found.Decision, err = evaluator.Decide(name, s.Now)
	return found, err
}

func (q *question) drawExplanation(p *view.Page, e *explain.Explanation) {
	if e.Asked != "" {
		drawAnswer(p, e)
		return
	}
	p.Heading("%s is %s", e.Node, e.Reporter)
	if !e.HeldSince.IsZero() {
		p.Line(view.Yellow, "  ", "held since "+e.HeldSince.Format(time.RFC3339))
	}
	for _, unknown := range e.Unknown {
		p.Line(view.Yellow, "  could not tell ", unknown)
	}
	// The agent's many labels come first, so that the few that matter most end up nearest to the prompt.
	order := func(k explain.Key) int {
		return slices.Index([]bool{k.Source == explain.OtherWriter, strings.HasSuffix(k.Source, " source"), true}, true)
	}
	keys := slices.SortedStableFunc(slices.Values(e.Keys), func(a, b explain.Key) int {
		return cmp.Or(cmp.Compare(order(a), order(b)), cmp.Compare(a.Source, b.Source))
	})
	for i, k := range keys {
		if i == 0 || k.Source != keys[i-1].Source {
			p.Heading("From %s", k.Source)
		}
		const longest = 70
		if !q.all && len([]rune(k.Value)) > longest {
			k.Value = fmt.Sprintf("%.*s...", longest, k.Value)
		}
		lead := "  " + kindColumn(k.Kind)
		if k.Present {
			p.Line(view.Plain, lead, words.WithDetail(words.Assigned(k.NodeKey(), k.Value), k.Detail))
		} else {
			p.Line(view.Red, lead, k.Name+" is missing")
		}
		// A node that does not report holds every key for the reason in the heading.
		if k.Held != "" && strings.HasSuffix(e.Reporter, k.Held) {
			k.Held = "see above"
		}
		drawRemarks(p, strings.Repeat(" ", len(lead)+2), k)
	}
}

func drawRemarks(p *view.Page, indent string, k explain.Key) {
	if k.Held != "" {
		p.Line(view.Yellow, indent+"held: ", k.Held)
	}
	if k.Note != "" {
		p.Line(view.Yellow, indent, k.Note)
	}
	for _, also := range k.Also {
		p.Line(view.Faint, indent+"also from ", also)
	}
}

// drawAnswer is for a question about one key.
func drawAnswer(p *view.Page, e *explain.Explanation) {
	if len(e.Keys) == 0 {
		p.Heading("%s does not have %s", e.Node, e.Asked)
	}
	for _, k := range e.Keys {
		if k.Present {
			p.Heading("%s has the %s %s", e.Node, k.Kind, words.WithDetail(words.Assigned(k.NodeKey(), k.Value), k.Detail))
		} else {
			p.Heading("%s does not have the %s", e.Node, k.NodeKey())
		}
		p.Line(view.Plain, "  from ", k.Source)
		drawRemarks(p, "  ", k)
	}
	if !e.Reporting {
		p.Line(view.Yellow, "  ", "the node is "+e.Reporter)
	}
	for _, candidate := range e.Rules {
		p.Gap()
		drawCandidate(p, "", candidate)
	}
	if len(e.Hints) > 0 {
		p.Gap()
	}
	for _, hint := range e.Hints {
		p.Line(view.Plain, "", hint)
	}
}

func drawCandidate(p *view.Page, indent string, c explain.Candidate) {
	p.Line(view.Bold, indent, c.Rule+" "+map[rule.Verdict]string{
		rule.Match: "matches", rule.NoMatch: "does not match", rule.NotSelected: "does not select this node", rule.Unknown: "could not be told",
		rule.Pending: "matches, and applies if it still does at " + c.Due.Format(time.RFC3339),
	}[c.Verdict])
	if c.Cause != "" && len(c.Checks) == 0 {
		p.Line(view.Yellow, indent+"  ", c.Cause)
	}
	for _, check := range c.Checks {
		p.Line(view.Plain, indent+"  ", words.WithDetail(check.Subject(), check.Path))
		p.Line(view.Plain, indent+"    wanted  ", check.Wanted)
		p.Line(map[rule.Verdict]view.Style{rule.Match: view.Green, rule.NoMatch: view.Red, rule.Unknown: view.Yellow}[check.Verdict], indent+"    found   ", check.Found)
		for _, giver := range check.Givers {
			// A long chain would run off the page.
			drawCandidate(p, strings.Repeat(" ", min(len(indent)+4, 32)), giver)
		}
	}
}
