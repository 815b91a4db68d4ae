package rulestatus

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/printable"
	"earmark.dev/earmark/internal/rule"
)

const (
	mostErrors     = 10
	longestMessage = 500
)

// Summary is the state of the fleet and of each rule object.
type Summary struct {
	// Nodes, Held, Silent and Waiting count nodes. Failing counts rule objects.
	Nodes, Held, Silent, Waiting, Failing int
	Rules                                 *cluster.Rules
	// Statuses goes with Rules.All. Each has one condition, whose transition time is not set.
	Statuses []earmark.RuleStatus
}

func (f fault) compare(o fault) int {
	return cmp.Or(cmp.Compare(f.object, o.object), cmp.Compare(f.rule, o.rule), cmp.Compare(f.message, o.message))
}

func (t *Tally) summarise() *Summary {
	rules := t.evaluator.Rules
	sum := &Summary{Nodes: len(t.nodes), Rules: rules, Statuses: make([]earmark.RuleStatus, len(rules.All))}
	faults := map[fault]earmark.RuleError{}
	braked := map[int32][]brake.Demand{}
	for node, s := range t.nodes {
		sum.Held, sum.Silent, sum.Waiting = sum.Held+one(s.anyHeld), sum.Silent+one(s.silent), sum.Waiting+one(len(s.refused) > 0)
		for _, object := range s.matched {
			sum.Statuses[object].MatchedNodes++
		}
		for _, object := range s.held {
			sum.Statuses[object].HeldNodes++
		}
		for _, f := range s.faults {
			e := faults[f]
			faults[f] = earmark.RuleError{Rule: f.rule, Message: f.message, Nodes: e.Nodes + 1, ExampleNode: min(cmp.Or(e.ExampleNode, node), node)}
		}
		var waits []int32
		for _, demand := range s.refused {
			if object, ok := t.bySource[ledger.Source(demand.Source).Object()]; ok && !slices.Contains(waits, object) {
				waits, braked[object] = append(waits, object), append(braked[object], demand)
				sum.Statuses[object].WaitingNodes++
			}
		}
	}

	for i, o := range rules.All {
		sum.Statuses[i].Errors = staticErrors(o)
	}
	for _, f := range slices.SortedFunc(maps.Keys(faults), fault.compare) {
		sum.Statuses[f.object].Errors = append(sum.Statuses[f.object].Errors, faults[f])
	}
	for i, o := range rules.All {
		status := &sum.Statuses[i]
		status.ObservedGeneration, status.Errors = o.Generation, status.Errors[:min(len(status.Errors), mostErrors)]
		for j, e := range status.Errors {
			status.Errors[j].Message = fmt.Sprintf("%.*s", longestMessage, printable.Line(e.Message))
		}
		status.Conditions = []metav1.Condition{t.ready(o, status, braked[int32(i)])}
		sum.Failing += one(len(status.Errors) > 0)
	}
	return sum
}

func one(counts bool) int {
	if counts {
		return 1
	}
	return 0
}

// staticErrors are the faults that need no node to be seen.
func staticErrors(o cluster.RuleObject) []earmark.RuleError {
	var errs []earmark.RuleError
	if _, err := o.Limit(); err != nil {
		errs = append(errs, earmark.RuleError{Message: err.Error()})
	}
	for _, p := range o.Problems {
		if p.Warning {
			continue
		}
		e := earmark.RuleError{Message: p.Path + ": " + p.Message}
		if p.Rule != nil {
			e.Rule = p.Rule.Name
		}
		errs = append(errs, e)
	}
	return errs
}

// ready puts the brake before errors: it is the one that waits for a person.
func (t *Tally) ready(o cluster.RuleObject, status *earmark.RuleStatus, braked []brake.Demand) metav1.Condition {
	c := metav1.Condition{Type: earmark.ReadyCondition, Status: metav1.ConditionFalse, ObservedGeneration: o.Generation}
	switch {
	case len(braked) > 0:
		demand := slices.MinFunc(braked, func(a, b brake.Demand) int { return cmp.Compare(a.Source, b.Source) })
		c.Reason = earmark.ReasonBraked
		c.Message = fmt.Sprintf("%s may disrupt %d nodes in an hour, and %d wait. If this is meant, annotate the object with %s=%d",
			ledger.Source(demand.Source).Describe(), t.evaluator.Limit(demand), status.WaitingNodes, earmark.BrakeLimitAnnotation, t.evaluator.Need(demand))
	case len(status.Errors) > 0:
		c.Reason, c.Message = earmark.ReasonFailing, Describe(status.Errors[0])
	default:
		c.Status, c.Reason = metav1.ConditionTrue, earmark.ReasonApplied
		if !t.evaluator.Policy().Config.EnableTaints && slices.ContainsFunc(o.Rules, func(r *rule.Rule) bool { return len(r.Spec.Taints) > 0 }) {
			c.Message = "Its taints are left out, because enableTaints is off"
		}
	}
	return c
}

// Describe is an error on one line.
func Describe(e earmark.RuleError) string {
	if e.Rule == "" {
		return e.Message
	}
	return fmt.Sprintf("rule %.100q: %s", e.Rule, e.Message)
}
