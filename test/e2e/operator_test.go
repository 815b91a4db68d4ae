package e2e

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/testenv"
)

func TestOperatorKeepsAgentsOnTaintedNodes(t *testing.T) {
	c := connect(t)
	c.install("operator.enable=true", "operator.nodeFeatureDiscovery.create=true",
		"operator.nodeFeatureDiscovery.spec.enableTaints=true", "operator.nodeFeatureDiscovery.spec.topologyUpdater=true")
	labels, throughout := featureLabels(c.awaitNode("labelled", labelled)), c.record()
	c.awaitPod("topology", "")
	operator, pod := c.awaitPod("operator", ""), c.workload(nil)
	c.awaitRunning(pod)

	t.Log("a NoExecute taint evicts an ordinary pod, and none of Earmark's")
	versions := c.record()
	changes, err := c.Clientset.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{ResourceVersion: operator.ResourceVersion})
	testenv.Must(t, err)
	rule := c.taintRule(corev1.TaintEffectNoExecute)
	c.awaitGone(pod)
	c.awaitPod("agent", "")
	c.awaitPod("topology", "")
	c.wantUndisturbed(operator)
	if evicted := c.evicted(changes, operator); !slices.Equal(evicted, []string{pod.Name}) {
		t.Errorf("the taint evicted %v, want only %s", evicted, pod.Name)
	}
	c.remove(rule)
	c.awaitNode("untainted", untainted)
	c.wantTaintedOnce(versions())

	t.Log("a new operator starts on a node with a NoSchedule taint, though not beside its predecessor")
	c.taintRule(corev1.TaintEffectNoSchedule)
	c.awaitNode("tainted", tainted)
	twin := &corev1.Pod{Spec: operator.Spec}
	twin.Namespace, twin.GenerateName, twin.Spec.NodeName = namespace, "twin-", ""
	testenv.Must(t, c.Client.Create(t.Context(), twin))
	c.await(twin, "kept away", func() bool { return unschedulable(twin) })
	c.remove(twin)
	c.replace("operator")

	t.Log("uninstalling removes the operator's pods, and leaves the labels")
	c.uninstall()
	c.wantLabelsKept(labels, throughout())
}

// evicted names the pods that a taint has evicted since the watch began. It labels marker to find the present in the watch.
// A pod that a rollout was already replacing does not count.
func (c *cluster) evicted(changes watch.Interface, marker *corev1.Pod) (names []string) {
	c.t.Helper()
	defer changes.Stop()
	testenv.Must(c.t, c.Client.Patch(c.t.Context(), marker.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {"end": ""}}}`))))
	for event := range changes.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			break
		}
		if _, end := pod.Labels["end"]; end {
			return slices.Compact(names)
		}
		ours := pod.Namespace == namespace || pod.Namespace == "default"
		if ours && pod.DeletionTimestamp == nil && condition(pod, corev1.DisruptionTarget).Reason == "DeletionByTaintManager" {
			names = append(names, pod.Name)
		}
	}
	c.t.Fatal("the watch on pods broke")
	return nil
}
