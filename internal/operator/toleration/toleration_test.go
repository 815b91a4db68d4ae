package toleration

import (
	"flag"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/rule"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line is parsed later, and wins.
	os.Exit(m.Run())
}

func ruleWith(taints ...corev1.Taint) []*rule.Object {
	return []*rule.Object{rule.Compile(rule.FromFeatureRule("object", nfd.NodeFeatureRuleSpec{Rules: []nfd.Rule{{Name: "rule", Taints: taints}}}), nil)}
}

func TestIgnoresTaintsThatNoRuleMayWrite(t *testing.T) {
	needs := Derive(ruleWith(
		corev1.Taint{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute},
		corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule},
		corev1.Taint{Key: "", Effect: corev1.TaintEffectNoExecute},
		corev1.Taint{Key: "example.com/a b", Effect: corev1.TaintEffectNoExecute},
		corev1.Taint{Key: "example.com/a"},
	), true, nil)
	if missing := needs.Missing(nil); len(missing) > 0 {
		t.Errorf("derived %v", missing)
	}
}

// A new install must be able to start its controller, and so lift a taint whose rule has gone.
func TestRequiresTaintsThatRulesLeftBehind(t *testing.T) {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{"blue." + nfd.NodeTaintsAnnotation: "example.com/gone:NoExecute,example.com/left=yes:NoSchedule"}},
		Spec: corev1.NodeSpec{Taints: []corev1.Taint{
			{Key: "example.com/left", Value: "yes", Effect: corev1.TaintEffectNoSchedule}, {Key: "example.com/admins", Effect: corev1.TaintEffectNoSchedule},
		}},
	}
	if got := Derive(nil, true, OnNode(node)).Missing(nil); !slices.Equal(got, []Taint{{"example.com/left", corev1.TaintEffectNoSchedule}}) {
		t.Errorf("derived %v", got)
	}
}

// The API server refuses a patch that alters a toleration which the pod has.
func TestPodsKeepTheirOwnTolerations(t *testing.T) {
	own := []corev1.Toleration{{Key: "example.com/a", Value: "x", Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(0))}}
	want := append([]corev1.Toleration{{Key: "example.com/a", Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute}}, own...)
	completed := Derive(ruleWith(corev1.Taint{Key: "example.com/a", Effect: corev1.TaintEffectNoExecute}), true, nil).ForPods()
	for range 2 {
		if got := completed(Pack(own)); !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
		if got := completed(Pack(want)); got != nil {
			t.Errorf("a pod that lacks nothing got %v", got)
		}
	}
}

// stays is how Kubernetes decides: by the first toleration that matches.
func stays(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	i := slices.IndexFunc(tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, false) })
	return i >= 0 && tolerations[i].TolerationSeconds == nil
}

func TestTemplatesThroughAnyHistory(t *testing.T) {
	values := rapid.SampledFrom([]string{"", "x"})
	taint := rapid.Custom(func(t *rapid.T) corev1.Taint {
		return corev1.Taint{
			Key: rapid.SampledFrom([]string{"example.com/a", "example.com/b"}).Draw(t, "key"), Value: values.Draw(t, "value"),
			Effect: rapid.SampledFrom([]corev1.TaintEffect{corev1.TaintEffectNoExecute, corev1.TaintEffectNoSchedule}).Draw(t, "effect"),
		}
	})
	toleration := rapid.Custom(func(t *rapid.T) corev1.Toleration {
		of := taint.Draw(t, "of")
		made := rapid.SampledFrom([]corev1.Toleration{
			{Key: of.Key, Value: of.Value, Effect: of.Effect}, {Key: of.Key, Operator: corev1.TolerationOpExists}, {Operator: corev1.TolerationOpExists, Effect: of.Effect},
			{Key: of.Key, Operator: corev1.TolerationOpExists, Effect: of.Effect}, {Operator: corev1.TolerationOpExists},
		}).Draw(t, "form")
		if made.Effect == corev1.TaintEffectNoExecute && rapid.Bool().Draw(t, "bounded") {
			made.TolerationSeconds = new(int64(30))
		}
		return made
	})
	rapid.Check(t, func(t *rapid.T) {
		own := rapid.SliceOfN(toleration, 0, 3).Draw(t, "own")
		var current []Taint
		for range 8 {
			taints, onNode := rapid.SliceOfN(taint, 0, 3).Draw(t, "rule"), rapid.SliceOfN(taint, 0, 2).Draw(t, "node")
			complete, rolling := rapid.Bool().Draw(t, "complete"), rapid.Bool().Draw(t, "rolling")
			next := Derive(ruleWith(taints...), complete, OnNode(&corev1.Node{Spec: corev1.NodeSpec{Taints: onNode}})).ForTemplate(own, current, rolling)

			sufficed := true
			for _, taint := range taints {
				for _, taint.Value = range []string{"", "x", "other"} {
					sufficed = sufficed && stays(Prepend(current, own), taint)
					if !stays(Prepend(next, own), taint) {
						t.Fatalf("%v is not tolerated by %v", taint, next)
					}
				}
			}
			if sufficed && !rolling && !slices.Equal(current, next) {
				t.Fatalf("a needless restart: %v became %v", current, next)
			}
			for _, had := range current {
				is := func(taint corev1.Taint) bool { return had == Taint{taint.Key, taint.Effect} }
				needed := !complete || slices.ContainsFunc(taints, is) || slices.ContainsFunc(onNode, is)
				if kept := slices.Contains(next, had); needed && !kept || !needed && kept && (rolling || !sufficed) {
					t.Fatalf("%v: needed %v, kept %v", had, needed, kept)
				}
			}
			current = next
		}
	})
}
