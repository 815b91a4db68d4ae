package cluster

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/rule"
)

// Contents is all that a Store holds, in a form that can be saved as JSON.
type Contents struct {
	Nodes        []*corev1.Node     `json:"nodes"`
	NodeFeatures []*WireNodeFeature `json:"nodeFeatures"`
	FeatureSets  []*WireFeatureSet  `json:"featureSets"`
	// Rules and CRDs go by kind. A kind that CRDs lacks is taken as served.
	Rules map[Kind][]*wireRule `json:"rules"`
	CRDs  map[Kind]CRD         `json:"crds"`
	// Trusted are the namespaces that the selector matches, if there is one.
	Trusted []string `json:"trustedNamespaces,omitempty"`
	// OwnPods is nil if they are not known.
	OwnPods   *[]savedPod            `json:"ownPods,omitempty"`
	Workloads map[string][]*workload `json:"workloads,omitempty"`
}

type savedPod struct {
	Pod
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	Guarded     bool                `json:"guarded,omitempty"`
}

// Save returns the contents of a store that has been loaded whole. What the store keeps only in compiled
// or shared form is read again.
func (s *Store) Save(ctx context.Context, c Clients) (*Contents, error) {
	saved := &Contents{Rules: map[Kind][]*wireRule{}, CRDs: map[Kind]CRD{NodeFeature: {CRD: s.featureCRD}}, Workloads: map[string][]*workload{}}
	for _, name := range s.Names(labels.Everything()) {
		saved.Nodes = append(saved.Nodes, s.Node(name).Expand())
	}
	saved.Trusted = slices.Sorted(maps.Keys(s.trusted))
	for plural, held := range s.workloads {
		saved.Workloads[plural] = slices.Collect(maps.Values(held))
	}
	if !s.podsUnknown {
		saved.OwnPods = &[]savedPod{}
		for _, p := range s.Pods() {
			*saved.OwnPods = append(*saved.OwnPods, savedPod{*p, p.tolerations, p.guarded})
		}
	}
	var err error
	for _, k := range []Kind{NodeFeatureRule, NodeRule} {
		if saved.Rules[k], saved.CRDs[k], err = c.readRulesOf(ctx, k); err != nil {
			return nil, err
		}
	}
	if saved.NodeFeatures, err = listServed[WireNodeFeature](ctx, c, NodeFeature); err != nil {
		return nil, err
	}
	saved.FeatureSets, err = listServed[WireFeatureSet](ctx, c, FeatureSet)
	return saved, err
}

// listServed lists a kind as it is on the wire, or nothing if it has no CRD.
func listServed[W any, P interface {
	*W
	mirror.Object
}](ctx context.Context, c Clients, k Kind) ([]*W, error) {
	if crd, err := c.ReadCRD(ctx, k); err != nil || crd.Missing != "" {
		return nil, err
	}
	return mirror.JSON[W, P](c.Raw, k.Resource(), func(w *W) *W { return w }).List(ctx)
}

// Restore fills an empty store, as Load would have.
func (s *Store) Restore(saved *Contents, lang rule.Language) {
	s.NodeSink().Replace(shrinkAll(saved.Nodes, ShrinkNode))
	s.setFeatureCRD(saved.CRDs[NodeFeature].CRD)
	s.NodeFeatureSink().Replace(shrinkAll(saved.NodeFeatures, s.ShrinkNodeFeature))
	s.FeatureSetSink().Replace(shrinkAll(saved.FeatureSets, s.ShrinkFeatureSet))
	for _, namespace := range saved.Trusted {
		s.trusted[namespace] = namespace
	}
	for plural, held := range s.workloads {
		for _, w := range saved.Workloads[plural] {
			if w != nil {
				held[w.Name] = w
			}
		}
	}
	if s.podsUnknown = saved.OwnPods == nil; !s.podsUnknown {
		for _, p := range *saved.OwnPods {
			p.tolerations, p.guarded = p.Tolerations, p.Guarded
			s.podSink().Put(&p.Pod)
		}
	}
	var all []RuleObject
	for _, k := range []Kind{NodeFeatureRule, NodeRule} {
		all = append(all, shrinkAll(saved.Rules[k], func(w *wireRule) RuleObject {
			return NewRuleObject(rule.Source{Kind: rule.Kind(k), Name: w.Name, Spec: w.Spec.NodeRuleSpec}, w.Annotations, lang)
		})...)
	}
	s.SetRules(NewRules(all, saved.CRDs))
}

// NewRuleObject compiles rules that come from a file.
func NewRuleObject(source rule.Source, annotations map[string]string, lang rule.Language) RuleObject {
	return RuleObject{RuleObject: decide.RuleObject{Object: rule.Compile(source, lang), BrakeLimit: annotations[earmark.BrakeLimitAnnotation]}}
}

// shrinkAll passes over a null, which an edited file may have.
func shrinkAll[W, T any](wire []*W, shrink func(*W) T) []T {
	all := make([]T, 0, len(wire))
	for _, w := range wire {
		if w != nil {
			all = append(all, shrink(w))
		}
	}
	return all
}
