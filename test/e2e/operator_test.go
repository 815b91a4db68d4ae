package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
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
	rule := c.taintRule(corev1.TaintEffectNoExecute)
	c.awaitGone(pod)
	c.awaitPod("agent", "")
	c.awaitPod("topology", "")
	c.wantUndisturbed(operator)
	c.wantNoneEvicted(pod)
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

// wantNoneEvicted checks that a taint evicted the witness, and no pod of Earmark's.
func (c *cluster) wantNoneEvicted(witness *corev1.Pod) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		var events corev1.EventList
		testenv.Must(c.t, c.Client.List(c.t.Context(), &events, client.MatchingFields{"reason": "TaintManagerEviction"}))
		err := fmt.Errorf("no Event tells of the eviction of %s", witness.Name)
		for _, event := range events.Items {
			switch evicted := strings.HasPrefix(event.Message, "Marking for deletion"); {
			case evicted && event.InvolvedObject.Namespace == namespace:
				c.t.Fatalf("%s", event.Message)
			case evicted && event.InvolvedObject.Name == witness.Name:
				err = nil
			}
		}
		return err
	})
}
