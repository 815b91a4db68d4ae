package operator_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	"earmark.dev/earmark/internal/testenv"
)

const marker = "feature.node.kubernetes.io/marked"

func hasKey(tolerations []corev1.Toleration, key string) bool {
	return slices.ContainsFunc(tolerations, func(t corev1.Toleration) bool { return t.Key == key })
}

// applyRule gives the taint and the marker to every node that has a report.
func (f *fixture) applyRule(t *testing.T, kind, taint string, effect corev1.TaintEffect) client.Object {
	t.Helper()
	group := map[string]string{"NodeRule": "earmark.dev", "NodeFeatureRule": "nfd.k8s-sigs.io"}[kind]
	rule := testenv.Decode(t, fmt.Sprintf(`{apiVersion: %s/v1alpha1, kind: %s, metadata: {name: faults},
  spec: {rules: [{name: broken, labels: {%s: "true"}, taints: [{key: %s, value: "yes", effect: %s}]}]}}`, group, kind, marker, taint, effect))[0]
	f.ApplyObjects(t, rule)
	return rule
}

func (f *fixture) reportFeatures(t *testing.T) {
	f.Apply(t, `{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeature, metadata: {name: a, labels: {nfd.node.kubernetes.io/node-name: a}},
  spec: {labels: {feature.node.kubernetes.io/reported: "true"}, features: {flags: {cpu.cpuid: {elements: {AVX: {}}}}}}}`)
}

// awaitReport waits for the status to list just these tolerations.
func (f *fixture) awaitReport(t *testing.T, want ...operatorv1.DerivedToleration) {
	t.Helper()
	await(t, f, objectName, func(o *discovery) bool { return cmp.Equal(o.Status.Tolerations, want) })
}

func testTaintFollowsToleration(t *testing.T, f *fixture) {
	const taint = "example.com/broken-gpu"
	tainted := func(n *corev1.Node) bool {
		return slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return t.Key == taint })
	}
	f.settle(t, "enableTaints: true, topologyUpdater: true")
	f.Apply(t, "{apiVersion: v1, kind: Pod, metadata: {name: ordinary}, spec: {nodeName: a, containers: [{name: c, image: c}]}}")
	f.reportFeatures(t)
	f.runController(t)
	node := await(t, f, "a", func(n *corev1.Node) bool { return n.Labels["feature.node.kubernetes.io/reported"] != "" })
	versions, err := f.Clientset.CoreV1().Nodes().Watch(t.Context(), metav1.ListOptions{
		ResourceVersion: node.ResourceVersion, FieldSelector: fields.OneTermEqualSelector("metadata.name", "a").String(),
	})
	testenv.Must(t, err)
	defer versions.Stop()

	f.operator.Stop()
	rule := f.applyRule(t, "NodeFeatureRule", taint, corev1.TaintEffectNoExecute)
	// A rule's label and taint are one write, so the label shows that the controller has withheld the taint.
	if tainted(await(t, f, "a", func(n *corev1.Node) bool { return n.Labels[marker] != "" })) {
		t.Fatalf("the taint came before its toleration")
	}
	f.startOperator(t)
	await(t, f, "a", tainted)
	awaitGone[corev1.Pod](t, f, "ordinary")
	f.awaitReport(t, operatorv1.DerivedToleration{
		Key: taint, Effect: corev1.TaintEffectNoExecute, OnNodes: true, Rules: []operatorv1.RuleReference{{Kind: "NodeFeatureRule", Name: "faults", Rule: "broken"}},
	})
	for _, component := range []string{"agent", "topology"} {
		testenv.Eventually(t, func() error {
			pods := f.pods(t, component)
			if len(pods) != 2 || slices.ContainsFunc(pods, func(p corev1.Pod) bool { return !hasKey(p.Spec.Tolerations, taint) }) {
				return fmt.Errorf("not every node has a pod of the %s that tolerates the taint", component)
			}
			return nil
		})
	}

	generation := f.agent(t).Generation
	f.delete(t, rule)
	last := await(t, f, "a", func(n *corev1.Node) bool { return !tainted(n) && n.Labels[marker] == "" })
	f.awaitReport(t, operatorv1.DerivedToleration{Key: taint, Effect: corev1.TaintEffectNoExecute})
	if f.agent(t).Generation != generation {
		t.Errorf("deleting the rule restarted the agents")
	}
	history := []bool{false}
	for event := range versions.ResultChan() {
		n := event.Object.(*corev1.Node)
		if history = append(history, tainted(n)); n.ResourceVersion == last.ResourceVersion {
			break
		}
	}
	if history = slices.Compact(history); !slices.Equal(history, []bool{false, true, false}) {
		t.Errorf("the taint went through %v", history)
	}
}

func testDropping(t *testing.T, f *fixture) {
	const first, second = "example.com/first", "example.com/second"
	roll := func(n int) {
		f.setSpec(t, fmt.Sprintf(`operand: {image: "earmark:%d"}`, n))
	}
	templates := func(key string) [2]bool {
		return [2]bool{hasKey(f.agent(t).Spec.Template.Spec.Tolerations, key), hasKey(f.controller(t).Spec.Template.Spec.Tolerations, key)}
	}
	roll(1)
	f.awaitReport(t)

	// While the kubelets stand still, only a patch can bring a toleration to the old controller's pod.
	f.settle(t, `operand: {image: "earmark:1"}`)
	old := f.pods(t, "controller")[0]
	release := f.stick(t, "controller")
	agents, began := f.agent(t).Generation, time.Now()
	rule := f.applyRule(t, "NodeRule", first, corev1.TaintEffectNoSchedule)
	await(t, f, "earmark-controller", func(d *appsv1.Deployment) bool { return hasKey(d.Spec.Template.Spec.Tolerations, first) })
	t.Logf("the template followed the rule after %s", time.Since(began))
	await(t, f, old.Name, func(p *corev1.Pod) bool { return hasKey(p.Spec.Tolerations, first) })
	release()
	if f.agent(t).Generation != agents {
		t.Errorf("the agents restarted for a taint that they already tolerate")
	}

	f.applyRule(t, "NodeRule", second, corev1.TaintEffectNoExecute)
	await(t, f, "earmark-agent", func(d *appsv1.DaemonSet) bool { return hasKey(d.Spec.Template.Spec.Tolerations, second) })
	f.awaitPass(t)
	if templates(first) != [2]bool{false, true} {
		t.Errorf("a toleration was dropped without a rollout")
	}

	node := &corev1.Node{ObjectMeta: named("b")}
	f.patch(t, node, `{"spec": {"taints": [{"key": "`+first+`", "effect": "NoSchedule"}]}}`)
	f.delete(t, rule)
	f.awaitReport(t, operatorv1.DerivedToleration{Key: first, Effect: corev1.TaintEffectNoSchedule, OnNodes: true}, operatorv1.DerivedToleration{Key: second, Effect: corev1.TaintEffectNoExecute})
	roll(2)
	if templates(first) != [2]bool{false, true} || templates(second) != [2]bool{} {
		t.Errorf("a rollout must keep what a Node's taint needs, and nothing else")
	}
	f.patch(t, node, `{"spec": {"taints": null}}`)

	// Rules that went with their CRD may come back.
	f.applyRule(t, "NodeRule", second, corev1.TaintEffectNoExecute)
	await(t, f, "earmark-agent", func(d *appsv1.DaemonSet) bool { return hasKey(d.Spec.Template.Spec.Tolerations, second) })
	f.delete(t, &apiextensionsv1.CustomResourceDefinition{ObjectMeta: named("noderules.earmark.dev")})
	awaitGone[apiextensionsv1.CustomResourceDefinition](t, f, "noderules.earmark.dev")
	f.awaitReport(t, operatorv1.DerivedToleration{Key: first, Effect: corev1.TaintEffectNoSchedule}, operatorv1.DerivedToleration{Key: second, Effect: corev1.TaintEffectNoExecute})
	roll(3)
	if templates(second) != [2]bool{true, false} {
		t.Errorf("a toleration was dropped while the rules were unknown")
	}
	f.InstallCRDs(t)
	rule = f.applyRule(t, "NodeRule", "example.com/third", corev1.TaintEffectNoExecute)
	await(t, f, "earmark-agent", func(d *appsv1.DaemonSet) bool { return hasKey(d.Spec.Template.Spec.Tolerations, "example.com/third") })
	f.delete(t, rule)
}
