package decide

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/rule"
)

// RuleObject is a compiled NodeFeatureRule or NodeRule.
type RuleObject struct {
	*rule.Object
	// BrakeLimit is the text of its brake annotation.
	BrakeLimit string
}

// Limit reads BrakeLimit. It is nil if there is none.
func (o RuleObject) Limit() (*brake.Limit, error) {
	limit, err := brake.ParseLimit(o.BrakeLimit)
	if err != nil {
		return nil, fmt.Errorf("annotation %s: %w", earmark.BrakeLimitAnnotation, err)
	}
	return limit, nil
}

// Rules is one version of all the rules. It never changes.
type Rules struct {
	Program *rule.Program
	// CRDs has the state of each kind of rule. A kind that it lacks is taken as served.
	CRDs map[ledger.Origin]CRD

	objects map[ledger.Source]RuleObject
	sources map[*rule.Rule]ledger.Source
	known   map[ledger.Source]bool
}

// NewRules links objects into a program.
func NewRules(objects []RuleObject, crds map[ledger.Origin]CRD) *Rules {
	r := &Rules{CRDs: crds, objects: map[ledger.Source]RuleObject{}, sources: map[*rule.Rule]ledger.Source{}, known: map[ledger.Source]bool{}}
	compiled := make([]*rule.Object, len(objects))
	for i, o := range objects {
		compiled[i] = o.Object
		r.objects[ObjectSource(o.Object)] = o
		for _, one := range o.Rules {
			source := originOf(o.Kind).Source(o.Name, one.Name)
			r.sources[one], r.known[source] = source, true
		}
	}
	r.Program = rule.NewProgram(compiled...)
	return r
}

// ObjectSource is what Source.Object gives for the object's rules.
func ObjectSource(o *rule.Object) ledger.Source { return originOf(o.Kind).Source(o.Name) }

func originOf(kind rule.Kind) ledger.Origin {
	if kind == rule.NodeRule {
		return ledger.FromNodeRule
	}
	return ledger.FromFeatureRule
}

// Objects returns the rule objects in the order in which they run.
func (r *Rules) Objects() []RuleObject {
	objects := make([]RuleObject, 0, len(r.objects))
	for _, o := range r.Program.Objects() {
		objects = append(objects, r.objects[ObjectSource(o)])
	}
	return objects
}

// Source is how ledgers name a rule of this program.
func (r *Rules) Source(one *rule.Rule) ledger.Source { return r.sources[one] }

// CanDisrupt reports whether a change to the rules needs a look at the whole fleet, for the brake's sake, before it applies.
func (d *Decider) CanDisrupt(r *Rules) bool {
	for one := range r.sources {
		evicts := slices.ContainsFunc(one.Spec.Taints, func(t corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute })
		if evicts && d.policy.Config.EnableTaints || len(one.Spec.Conditions) > 0 {
			return true
		}
	}
	return d.policy.RemovalLimit != nil
}

// Limit is how many nodes of a fleet a demand may disrupt in an hour. A rule's annotation can only raise it.
func (d *Decider) Limit(r *Rules, demand brake.Demand, fleet int) int {
	raised, _ := r.objects[ledger.Source(demand.Source).Object()].Limit() // A bad annotation shows in the rule's status.
	if demand.Removal {
		return max(d.policy.RemovalLimit.Of(fleet), raised.Of(fleet))
	}
	return max(brake.Default(fleet), raised.Of(fleet))
}
