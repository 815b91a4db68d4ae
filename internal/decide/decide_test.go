package decide

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule"
)

type fataler interface{ Fatalf(string, ...any) }

func epoch() time.Time { return time.Unix(1.8e9, 0) }

// scene is one node's inputs, each of which can be put in doubt.
type scene struct {
	own, vendor       map[string]string
	rules             []nfd.Rule
	broken            []bool
	ownGone, unread   bool
	vendorGone        bool
	ruleCRD, otherCRD CRD
	// nodeRules are one object, which runs before the others.
	nodeRules   []earmark.Rule
	nodeRuleCRD CRD
}

func (s scene) input(node *corev1.Node, now time.Time) Input {
	in := Input{Node: node, Now: now, FeatureCRD: s.otherCRD}
	object := func(namespace, name, feat string, values map[string]string) *report.Object {
		return &report.Object{Namespace: namespace, Name: name, Features: feature.Map{feat: feature.Attributes(values)}, Labels: feature.NewPairs(values)}
	}
	if own := object("earmark", node.Name, "cpu.model", s.own); s.unread && !s.ownGone {
		in.Objects = append(in.Objects, &report.Object{Namespace: own.Namespace, Name: own.Name, Unreadable: []report.Unreadable{{Features: []string{"cpu.model"}, Origins: []string{""}, Reason: "EIO"}}})
	} else if !s.ownGone {
		in.Objects = append(in.Objects, own)
	}
	if !s.vendorGone {
		in.Objects = append(in.Objects, object("acme", "card", "acme.card", s.vendor))
	}
	var objects []RuleObject
	for i, r := range s.rules {
		if s.broken != nil && s.broken[i] {
			r.LabelsTemplate += "{{"
		}
		if s.ruleCRD.Missing == "" {
			objects = append(objects, RuleObject{Object: rule.Compile(rule.FromFeatureRule(fmt.Sprint(i), nfd.NodeFeatureRuleSpec{Rules: []nfd.Rule{r}}), nil)})
		}
	}
	if s.nodeRules != nil {
		objects = append(objects, RuleObject{Object: rule.Compile(rule.Source{Kind: rule.NodeRule, Name: "-first", Spec: earmark.NodeRuleSpec{Rules: s.nodeRules}}, nil)})
	}
	in.Rules = NewRules(objects, map[ledger.Origin]CRD{ledger.FromFeatureRule: s.ruleCRD, ledger.FromNodeRule: s.nodeRuleCRD})
	return in
}

// settle applies decisions until there is nothing to write, which may take a second pass only to let go of a resource.
func (s scene) settle(t fataler, node *corev1.Node, now time.Time) *corev1.Node {
	config := policy.DefaultConfig()
	config.EnableTaints = true
	p, err := policy.New(policy.Settings{Config: config, Namespace: "earmark"})
	if err != nil {
		t.Fatalf("%v", err)
	}
	for pass := 0; ; pass++ {
		d, err := New(p).Decide(s.input(node, now))
		if err != nil {
			t.Fatalf("%v", err)
		}
		plan := nodeplan.Plan(node, d.Desired)
		if len(plan.List) == 0 {
			return node
		}
		if pass > 1 || pass > 0 && slices.ContainsFunc(plan.List, func(c nodeplan.Change) bool { return !c.Bookkeeping }) {
			t.Fatalf("pass %d still changes %+v", pass, plan.List)
		}
		node = plan.Apply(node, now)
	}
}

func outputs(n *corev1.Node) map[string]string {
	all := maps.Collect(maps.All(n.Labels))
	for _, t := range n.Spec.Taints {
		all["taint "+t.Key] = t.Value
	}
	for name, q := range n.Status.Capacity {
		all["resource "+string(name)] = q.String()
	}
	return all
}

func anyScene(t *rapid.T) scene {
	key, value := rapid.SampledFrom([]string{"a", "b", "c", "d"}), rapid.SampledFrom([]string{"1", "2"})
	values := rapid.MapOfN(key, value, 0, 3)
	s := scene{own: values.Draw(t, "own"), vendor: values.Draw(t, "vendor")}
	from := rapid.SampledFrom([]string{"cpu.model", "acme.card", "rule.matched"})
	for range rapid.IntRange(0, 4).Draw(t, "rules") {
		op := rapid.SampledFrom([]nfd.MatchOp{nfd.MatchExists, nfd.MatchDoesNotExist}).Draw(t, "op")
		r := nfd.Rule{Name: "r", MatchFeatures: nfd.FeatureMatcher{{Feature: from.Draw(t, "feature"), MatchExpressions: &nfd.MatchExpressionSet{key.Draw(t, "element"): {Op: op}}}}}
		switch k, v := key.Draw(t, "key"), value.Draw(t, "value"); rapid.IntRange(0, 4).Draw(t, "output") {
		case 0:
			r.Labels = map[string]string{k: v}
		case 1:
			r.LabelsTemplate = k + "=" + v
		case 2:
			// No rule reads this key: one @ value that leads to another is invalid, and so held.
			r.Labels = map[string]string{"copy-" + k: "@" + from.Draw(t, "from") + "." + key.Draw(t, "of")}
		case 3:
			r.Taints = []corev1.Taint{{Key: "example.com/" + k, Value: v, Effect: corev1.TaintEffectNoExecute}}
		case 4:
			r.ExtendedResources = map[string]string{k: v}
		}
		s.rules = append(s.rules, r)
	}
	return s
}

func (s scene) inDoubt(t *rapid.T) scene {
	maybe := func(label string) bool { return rapid.IntRange(0, 3).Draw(t, label) == 3 }
	s.ownGone, s.unread, s.vendorGone = maybe("own gone"), maybe("unreadable"), maybe("vendor gone")
	s.broken = rapid.SliceOfN(rapid.Bool(), len(s.rules), len(s.rules)).Draw(t, "broken")
	if maybe("rule CRD gone") {
		s.ruleCRD.Missing = "gone"
	}
	if maybe("feature CRD gone") {
		s.otherCRD.Missing = "gone"
	}
	return s
}

func newNode() *corev1.Node { return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}} }

func TestDoubtChangesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := anyScene(t)
		node := s.settle(t, newNode(), epoch())
		want := outputs(node)
		for range 3 {
			node = s.inDoubt(t).settle(t, node, epoch())
			got := outputs(node)
			// An @ value that names nothing hides an earlier source's value, but only while its rule can be told.
			maps.DeleteFunc(got, func(key, _ string) bool { return want[key] == "" && strings.Contains(key, "copy-") })
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("%s\n%v", diff, node.Annotations)
			}
		}
	})
}

func TestTheEndStateHasNoHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		node := newNode()
		for range 3 {
			s := anyScene(t)
			if rapid.Bool().Draw(t, "doubt") {
				s = s.inDoubt(t)
			}
			node = s.settle(t, node, epoch())
		}
		last := anyScene(t)
		got, want := last.settle(t, node, epoch()), last.settle(t, newNode(), epoch())
		if diff := cmp.Diff(outputs(want), outputs(got)); diff != "" || got.Annotations[ledger.NamesFor("").Held] != "" {
			t.Fatalf("%s\n%v", diff, got.Annotations)
		}
	})
}

func TestRulesHaveAWhileToFollowTheirCRD(t *testing.T) {
	const label = policy.DefaultPrefix + "a"
	ours := scene{rules: []nfd.Rule{{Name: "r", Labels: map[string]string{"a": "1"}}}, ruleCRD: CRD{Created: epoch().Add(-time.Hour)}}.settle(t, newNode(), epoch())
	nfds := newNode()
	nfds.CreationTimestamp = metav1.NewTime(epoch().Add(-time.Hour))
	nfds.Labels, nfds.Annotations = map[string]string{label: "1"}, map[string]string{nfd.FeatureLabelsAnnotation: "a"}

	for name, node := range map[string]*corev1.Node{"Earmark's": ours, "NFD's": nfds} {
		empty := scene{ruleCRD: CRD{Created: epoch()}}
		if node = empty.settle(t, node, epoch().Add(CRDGrace-time.Second)); node.Labels[label] != "1" {
			t.Errorf("%s label went early", name)
		}
		if node = empty.settle(t, node, epoch().Add(CRDGrace)); node.Labels[label] != "" {
			t.Errorf("%s label stayed", name)
		}
	}
}

func TestTheHeldAnnotationLeadsWithTheLargestReason(t *testing.T) {
	s := scene{own: map[string]string{"a": "1", "b": "1", "c": "1"}}
	for _, name := range []string{"r", "s", "t", "u"} {
		s.rules = append(s.rules, nfd.Rule{Name: name, Labels: map[string]string{name: "1"}, MatchFeatures: needs("cpu.model", "a")})
	}
	node := s.settle(t, newNode(), epoch())
	s.ownGone = true
	got := s.settle(t, node, epoch()).Annotations[ledger.NamesFor("").Held]
	if parts := strings.Split(got, "; "); len(parts) != 5 || parts[1] != "3 keys: the node has no NodeFeature of its own" || parts[4] != "2 keys for other reasons" {
		t.Errorf("got %q", got)
	}
}
