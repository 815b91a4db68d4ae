package decide

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/policy"
)

// step is a scene some minutes after the epoch, and whether the Node must then have the label "x".
type step struct {
	minute int
	scene  scene
	want   bool
}

func needs(feature, element string) nfd.FeatureMatcher {
	return nfd.FeatureMatcher{{Feature: feature, MatchExpressions: &nfd.MatchExpressionSet{element: {Op: nfd.MatchExists}}}}
}

func TestSequences(t *testing.T) {
	card := map[string]string{"card": "1"}
	finder := func(delay string) earmark.Rule {
		return earmark.Rule{For: delay, Rule: nfd.Rule{Name: "find", Vars: map[string]string{"found": "1"}, MatchFeatures: needs("cpu.model", "card")}}
	}
	reader := []nfd.Rule{{Name: "read", Labels: map[string]string{"x": "1"}, MatchFeatures: needs("rule.matched", "found")}}
	chain := func(delay string) scene {
		return scene{own: card, nodeRules: []earmark.Rule{finder(delay)}, rules: reader, nodeRuleCRD: CRD{Created: epoch().Add(-time.Hour)}}
	}
	lost := func(s scene) scene { s.ownGone = true; return s }
	unplugged := func(s scene) scene { s.own = nil; return s }
	underCRD := func(crd CRD, rules ...earmark.Rule) scene {
		return scene{own: card, rules: reader, nodeRules: rules, nodeRuleCRD: crd}
	}
	missing, back := CRD{Missing: "gone"}, CRD{Created: epoch().Add(10 * time.Minute)}
	templated := func(name, template string) scene {
		return scene{own: card, rules: []nfd.Rule{{Name: name, LabelsTemplate: template, MatchFeatures: needs("cpu.model", "card")}}}
	}
	taint := []corev1.Taint{{Key: "example.com/sick", Effect: corev1.TaintEffectNoSchedule}}
	sharing := scene{own: card, nodeRules: []earmark.Rule{
		{Rule: nfd.Rule{Name: "always", Taints: taint}},
		{For: "5m", Rule: nfd.Rule{Name: "slow", Taints: taint, Labels: map[string]string{"x": "1"}, MatchFeatures: needs("cpu.model", "card")}},
	}}

	for name, steps := range map[string][]step{
		"a wait that is over stays over through doubt": {
			{0, chain("5m"), false}, {5, chain("5m"), true}, {6, lost(chain("5m")), true}, {7, chain("5m"), true},
			{8, unplugged(chain("5m")), false}, {9, chain("5m"), false}, {14, chain("5m"), true},
		},
		"doubt restarts a wait that is not over": {
			{0, chain("5m"), false}, {1, lost(chain("5m")), false}, {6, chain("5m"), false}, {11, chain("5m"), true},
		},
		"a new or longer wait takes nothing away": {{0, chain(""), true}, {1, chain("5m"), true}, {6, chain("5m"), true}, {7, chain("1h"), true}},
		"a shared key does not cut a wait short":  {{0, unplugged(sharing), false}, {1, lost(sharing), false}, {2, sharing, false}, {7, sharing, true}},
		"a rule with only vars follows its CRD": {
			{0, chain("5m"), false}, {5, chain("5m"), true}, {9, underCRD(missing), true}, {10, underCRD(back), true},
			{11, underCRD(back, finder("5m")), true}, {12, underCRD(back), false},
		},
		"a rule with only vars does not follow its CRD": {{0, chain(""), true}, {10, underCRD(back), true}, {14, underCRD(back), true}, {15, underCRD(back), false}},
		"a template is renamed in doubt": {
			{0, templated("old", "x=1"), true}, {1, lost(templated("new", "x=1")), true}, {2, lost(templated("new", "x=1")), true}, {3, unplugged(templated("new", "x=1")), false},
		},
		"a template is replaced in doubt": {{0, templated("old", "x=1"), true}, {1, lost(templated("new", "y=1")), false}},
	} {
		t.Run(name, func(t *testing.T) {
			node := newNode()
			for _, s := range steps {
				node = s.scene.settle(t, node, epoch().Add(time.Duration(s.minute)*time.Minute))
				if _, got := node.Labels[policy.DefaultPrefix+"x"]; got != s.want {
					t.Fatalf("at minute %d the Node has the label: %t\n%v", s.minute, got, node.Annotations)
				}
			}
		})
	}
}

func TestTheGateWaitsAWhileForAReading(t *testing.T) {
	const gpu = "example.com/gpu"
	gated := newNode()
	gated.CreationTimestamp = metav1.NewTime(epoch())
	gated.Spec.Taints = []corev1.Taint{{Key: earmark.UndiscoveredTaint, Effect: corev1.TaintEffectNoSchedule}}
	read := scene{own: map[string]string{"card": "1"}, rules: []nfd.Rule{
		{Name: "r", Taints: []corev1.Taint{{Key: gpu, Effect: corev1.TaintEffectNoSchedule}}, MatchFeatures: needs("cpu.model", "card")},
	}}
	unread := read
	unread.unread = true

	waiting := unread.settle(t, gated, epoch().Add(gateGrace-time.Second))
	if taints := waiting.Spec.Taints; len(taints) != 1 || taints[0].Key != earmark.UndiscoveredTaint {
		t.Fatalf("while the reading may yet come, the taints are %v", taints)
	}
	if taints := read.settle(t, waiting, epoch().Add(gateGrace-time.Second)).Spec.Taints; len(taints) != 1 || taints[0].Key != gpu {
		t.Errorf("with the reading, the taints are %v", taints)
	}
	if taints := unread.settle(t, waiting, epoch().Add(gateGrace)).Spec.Taints; len(taints) != 0 {
		t.Errorf("after the wait, the taints are %v", taints)
	}
}
