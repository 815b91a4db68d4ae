// Package rulestatus counts what each rule does across the fleet, and says so in its status and in Events.
package rulestatus

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/rule"
)

// Tally is the outcomes of all nodes under one version of the rules.
type Tally struct {
	evaluator *cluster.Evaluator
	fleet     func() int
	// Objects go by their place in the evaluator's rules.
	byObject map[*rule.Object]int32
	bySource map[ledger.Source]int32
	// helpers give only vars, in an object that has outputs. They often match every node.
	helpers map[*rule.Rule]bool

	mu      sync.Mutex
	nodes   map[string]share
	summary *Summary
	// whole is set once every node has been counted, and stale when summary is out of date.
	whole, stale bool
}

// share is one node's part.
type share struct {
	matched, held   []int32
	faults          []fault
	refused         []brake.Demand
	anyHeld, silent bool
}

type fault struct {
	object        int32
	rule, message string
}

func (s share) equal(o share) bool {
	return s.anyHeld == o.anyHeld && s.silent == o.silent && slices.Equal(s.matched, o.matched) && slices.Equal(s.held, o.held) &&
		slices.Equal(s.faults, o.faults) && slices.Equal(s.refused, o.refused)
}

// NewTally returns a Tally that is whole once it has counted as many nodes as fleet says there are.
func NewTally(e *cluster.Evaluator, fleet func() int) *Tally {
	t := &Tally{evaluator: e, fleet: fleet, byObject: map[*rule.Object]int32{}, bySource: map[ledger.Source]int32{}, nodes: map[string]share{}, stale: true}
	t.helpers = map[*rule.Rule]bool{}
	for i, o := range e.Rules.All {
		if slices.ContainsFunc(o.Rules, hasOutputs) {
			for _, r := range o.Rules {
				t.helpers[r] = !hasOutputs(r)
			}
		}
		t.byObject[o.Object], t.bySource[decide.ObjectSource(o.Object)] = int32(i), int32(i)
	}
	return t
}

func hasOutputs(r *rule.Rule) bool {
	s := r.Spec
	return len(s.Labels)+len(s.LabelsTemplate)+len(s.LabelExpressions)+len(s.Annotations)+len(s.AnnotationExpressions)+
		len(s.ExtendedResources)+len(s.ExtendedResourceExpressions)+len(s.Taints)+len(s.Conditions) > 0
}

// Count replaces a node's part.
func (t *Tally) Count(node string, d *decide.Decision) {
	s := share{refused: d.Refused, anyHeld: len(d.Held) > 0, silent: d.Silent || d.Lost}
	for i := range d.Result.Outcomes {
		switch o := &d.Result.Outcomes[i]; {
		case o.Verdict == rule.Match && !t.helpers[o.Rule]:
			s.matched = append(s.matched, t.byObject[o.Rule.Object])
		case o.Verdict == rule.Unknown && o.Cause.Error && !failsToCompile(o.Rule):
			s.faults = append(s.faults, fault{t.byObject[o.Rule.Object], o.Rule.Name, o.Cause.Text})
		}
	}
	for _, note := range d.Held {
		if object, ok := t.bySource[note.Source.Object()]; ok {
			s.held = append(s.held, object)
		}
	}
	for _, note := range d.Skipped {
		if object, ok := t.bySource[note.Source.Object()]; ok && note.Fault {
			name := strings.TrimPrefix(string(note.Source), string(note.Source.Object())+"/")
			s.faults = append(s.faults, fault{object, name, fmt.Sprintf("%s: %s", note.Key, note.Reason)})
		}
	}
	slices.Sort(s.held)
	slices.SortFunc(s.faults, fault.compare)
	s.matched, s.held = slices.Clone(slices.Compact(s.matched)), slices.Compact(s.held)

	t.mu.Lock()
	defer t.mu.Unlock()
	if old, counted := t.nodes[node]; !counted || !old.equal(s) {
		t.nodes[node], t.stale = s, true
	}
}

// failsToCompile spares the status the same fault twice.
func failsToCompile(r *rule.Rule) bool {
	return slices.ContainsFunc(r.Object.Problems, func(p rule.Problem) bool { return !p.Warning && (p.Rule == r || p.Rule == nil) })
}

// Forget takes a node out.
func (t *Tally) Forget(node string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.nodes, node)
	t.stale = true
}

// Summary returns the figures, or nil until every node has been counted. It is the same value while nothing changes.
func (t *Tally) Summary() *Summary {
	fleet := t.fleet()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.whole = t.whole || len(t.nodes) >= fleet; t.whole && t.stale {
		t.summary, t.stale = t.summarise(), false
	}
	return t.summary
}
