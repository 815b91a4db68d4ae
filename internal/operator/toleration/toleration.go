// Package toleration decides which tolerations Earmark's pods need because of rules, and when one may go.
package toleration

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule"
)

// Taint is a key and an effect. A derived toleration takes any value, so that a new value restarts nothing.
type Taint struct {
	Key    string             `json:"key"`
	Effect corev1.TaintEffect `json:"effect"`
}

func compare(a, b Taint) int {
	return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect))
}

// writable is false for a taint that the controller refuses. So no rule can keep a pod on a dead node, or make a template invalid.
func (t Taint) writable() bool {
	key := nodeplan.TaintKey(corev1.Taint{Key: t.Key, Effect: t.Effect})
	return policy.CheckName(key) == nil && policy.Reserved(key) == nil
}

// NodeTaint is a taint on a Node.
type NodeTaint struct {
	Taint
	// Tracked is set if Earmark or NFD wrote it.
	Tracked bool
}

// OnNode returns the taints of a Node that a rule could have given.
func OnNode(node *corev1.Node) []NodeTaint {
	tracked := sets.New[string]()
	for name, value := range node.Annotations {
		if strings.HasSuffix(name, nfd.NodeTaintsAnnotation) {
			tracked.Insert(strings.Split(value, ",")...)
		}
	}
	var all []NodeTaint
	for _, taint := range node.Spec.Taints {
		if t := (Taint{taint.Key, taint.Effect}); t.writable() {
			all = append(all, NodeTaint{t, tracked.Has(taint.ToString())})
		}
	}
	return all
}

// Needs is what the rules and the Nodes ask of Earmark's pods.
type Needs struct {
	// required is sorted. It has the taints of rules, and those that rules have left on Nodes.
	required []Taint
	rules    map[Taint][]operatorv1.RuleReference
	onNodes  map[Taint]bool
	complete bool
}

// Derive gathers the needs. complete is false if there may be more rules, and then no toleration is dropped.
func Derive(objects []*rule.Object, complete bool, onNodes []NodeTaint) Needs {
	n := Needs{rules: map[Taint][]operatorv1.RuleReference{}, onNodes: map[Taint]bool{}, complete: complete}
	required := map[Taint]bool{}
	for _, o := range objects {
		for _, r := range o.Rules {
			from := operatorv1.RuleReference{Kind: string(o.Kind), Name: o.Name, Rule: r.Name}
			for _, taint := range r.Spec.Taints {
				if t := (Taint{taint.Key, taint.Effect}); t.writable() && !slices.Contains(n.rules[t], from) {
					required[t], n.rules[t] = true, append(n.rules[t], from)
				}
			}
		}
	}
	for _, t := range onNodes {
		n.onNodes[t.Taint] = true
		if t.Tracked {
			required[t.Taint] = true
		}
	}
	n.required = slices.SortedFunc(maps.Keys(required), compare)
	return n
}

// Missing returns the required taints that could push out, or keep out, a pod with these tolerations.
func (n Needs) Missing(tolerations []corev1.Toleration) []Taint {
	return slices.DeleteFunc(slices.Clone(n.required), coverageOf(tolerations).covers)
}

// ForPods returns a function that gives a pod's tolerations with the missing ones added, or nil if none is missing.
// It works that out once for each distinct List.
func (n Needs) ForPods() func(List) []corev1.Toleration {
	known := map[List][]corev1.Toleration{}
	return func(l List) []corev1.Toleration {
		all, ok := known[l]
		if !ok {
			own := l.unpack()
			if missing := n.Missing(own); len(missing) > 0 {
				all = Prepend(missing, own)
			}
			known[l] = all
		}
		return all
	}
}

// ForTemplate returns the taints that a template must tolerate on top of its own tolerations, given those that it has now.
// Any change restarts the pods, so nothing is dropped unless they are rolling anyway, or must roll for a new toleration.
func (n Needs) ForTemplate(own []corev1.Toleration, current []Taint, rolling bool) []Taint {
	if !rolling && len(n.Missing(Prepend(current, own))) == 0 {
		return current
	}
	next, covered := n.Missing(own), coverageOf(own)
	for _, t := range current {
		if (!n.complete || n.onNodes[t]) && !covered.covers(t) {
			next = append(next, t)
		}
	}
	slices.SortFunc(next, compare)
	return slices.Compact(next)
}

// Prepend puts the derived tolerations first, where no bounded one can shadow them.
func Prepend(derived []Taint, own []corev1.Toleration) []corev1.Toleration {
	var all []corev1.Toleration
	for _, t := range derived {
		all = append(all, corev1.Toleration{Key: t.Key, Operator: corev1.TolerationOpExists, Effect: t.Effect})
	}
	return append(all, own...)
}

// Report lists what is required, and what the templates have besides.
func (n Needs) Report(inTemplates []Taint) []operatorv1.DerivedToleration {
	var report []operatorv1.DerivedToleration
	for _, t := range slices.Compact(slices.SortedFunc(slices.Values(slices.Concat(n.required, inTemplates)), compare)) {
		report = append(report, operatorv1.DerivedToleration{Key: t.Key, Effect: t.Effect, Rules: n.rules[t], OnNodes: n.onNodes[t]})
	}
	return report
}
