package cluster

import (
	"iter"
	"slices"
	"strings"
	"time"

	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/rule"
)

// Reach guesses which nodes a change of rules will alter: those that a new object matches, and those whose record
// names one that has gone. It is far cheaper than deciding, and may miss some, so it is fit only to order the work.
func (s *Store) Reach(before, after *Rules, now time.Time) iter.Seq[string] {
	added, gone := rule.NewProgram(onlyIn(after, before)...), onlyIn(before, after)
	sources := make([]string, len(gone))
	for i, o := range gone {
		sources[i] = `"` + string(decide.ObjectSource(o)) + "/"
	}
	record := ledger.NamesFor(s.policy.Instance).Record
	return func(yield func(string) bool) {
		for _, node := range s.Nodes() {
			text := node.Annotations.Value(record)
			named := slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(text, source) })
			if (named || s.matches(added, node, now)) && !yield(node.Name) {
				return
			}
		}
	}
}

// onlyIn relies on ReadRules, which compiles an object anew only when it has changed.
func onlyIn(these, those *Rules) []*rule.Object {
	known := make(map[*rule.Object]bool, len(those.All))
	for _, o := range those.All {
		known[o.Object] = true
	}
	return slices.DeleteFunc(slices.Clone(these.Program.Objects()), func(o *rule.Object) bool { return known[o] })
}

func (s *Store) matches(program *rule.Program, node *Node, now time.Time) bool {
	if len(program.Objects()) == 0 {
		return false
	}
	s.mu.RLock()
	objects := s.trustedObjects(node.Name)
	s.mu.RUnlock()
	var all feature.Map
	for _, o := range objects {
		features, _ := o.Resolve(s.SetContent)
		all = all.Merge(features)
	}
	all = all.Merge(feature.Map{rule.NodeLabels: node.Labels.AsSet()})
	outcomes := program.Evaluate(rule.Input{Features: feature.View{Sets: all}, Now: now}).Outcomes
	return slices.ContainsFunc(outcomes, func(o rule.Outcome) bool { return o.Verdict == rule.Match })
}
