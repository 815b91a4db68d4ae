package e2e

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/testenv"
)

const (
	labelPrefix = "feature.node.kubernetes.io/"
	// everyLinux is a label that the agent gives on any machine.
	everyLinux = labelPrefix + "kernel-version.major"
	ruleTaint  = labelPrefix + "e2e"
)

func (c *cluster) getNode() *corev1.Node {
	c.t.Helper()
	var node corev1.Node
	testenv.Must(c.t, c.Client.Get(context.Background(), client.ObjectKey{Name: c.node}, &node))
	return &node
}

func (c *cluster) patchNode(patch string) {
	c.t.Helper()
	testenv.Must(c.t, c.Client.Patch(c.t.Context(), c.getNode(), client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (c *cluster) awaitNode(what string, done func(*corev1.Node) bool) (node *corev1.Node) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		if node = c.getNode(); !done(node) {
			return fmt.Errorf("the Node is not %s: labels %v, annotations %v, taints %v", what, node.Labels, node.Annotations, node.Spec.Taints)
		}
		return nil
	})
	return node
}

func labelled(node *corev1.Node) bool { return node.Labels[everyLinux] != "" }

func tainted(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == ruleTaint })
}

func untainted(node *corev1.Node) bool { return !tainted(node) }

func featureLabels(node *corev1.Node) map[string]string {
	labels := maps.Clone(node.Labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return !strings.HasPrefix(key, labelPrefix) })
	return labels
}

// record watches the Node. The function that it returns gives every version from now until it is called.
func (c *cluster) record() func() []*corev1.Node {
	c.t.Helper()
	versions := []*corev1.Node{c.getNode()}
	watch, err := c.Clientset.CoreV1().Nodes().Watch(c.t.Context(), metav1.ListOptions{
		FieldSelector: "metadata.name=" + c.node, ResourceVersion: versions[0].ResourceVersion,
	})
	testenv.Must(c.t, err)
	const endKey = "earmark.dev/e2e-end"
	end := rand.Text()
	complete := make(chan bool, 1)
	go func() {
		defer close(complete)
		defer watch.Stop()
		for event := range watch.ResultChan() {
			node, ok := event.Object.(*corev1.Node)
			if !ok {
				return
			}
			versions = append(versions, node)
			if node.Annotations[endKey] == end {
				complete <- true
				return
			}
		}
	}()
	return func() []*corev1.Node {
		c.t.Helper()
		c.patchNode(fmt.Sprintf(`{"metadata": {"annotations": {%q: %q}}}`, endKey, end))
		if !<-complete {
			c.t.Fatal("the watch on the Node broke")
		}
		return versions
	}
}

// taintRule applies a rule that taints the test's node.
func (c *cluster) taintRule(effect corev1.TaintEffect) client.Object {
	c.t.Helper()
	rule := testenv.Decode(c.t, fmt.Sprintf(`
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: e2e}
spec:
  rules:
    - name: taint
      taints: [{key: %s, value: "true", effect: %s}]
      matchFeatures:
        - feature: system.name
          matchExpressions: {nodename: {op: In, value: [%q]}}`, ruleTaint, effect, c.node))[0]
	c.ApplyObjects(c.t, rule)
	c.t.Cleanup(func() { c.remove(rule) })
	return rule
}

// wantTaintedOnce checks that the taint came once and went once.
func (c *cluster) wantTaintedOnce(versions []*corev1.Node) {
	c.t.Helper()
	var states []bool
	for _, node := range versions {
		states = append(states, tainted(node))
	}
	if states = slices.Compact(states); !slices.Equal(states, []bool{false, true, false}) {
		c.t.Errorf("whether the Node was tainted went %v", states)
	}
}

func (c *cluster) wantLabelsKept(labels map[string]string, versions []*corev1.Node) {
	c.t.Helper()
	for _, node := range versions {
		for key, value := range labels {
			if node.Labels[key] != value {
				c.t.Fatalf("version %s of the Node has %s=%q, want %q", node.ResourceVersion, key, node.Labels[key], value)
			}
		}
	}
}
