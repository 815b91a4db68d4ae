package chart

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/testenv"
)

func onEveryNode(name string) bool { return name == "agent" || name == "topology" }

func testEviction(t *testing.T, c *testenv.Cluster) {
	ctx := t.Context()
	templates := everyPod(t)
	templates["ordinary"] = corev1.PodTemplateSpec{}
	const rule = "example.com/broken-gpu"
	nodes := map[string][]string{
		"tainted":        {rule, earmark.UndiscoveredTaint},
		"not-ready":      {corev1.TaintNodeNotReady},
		"unreachable":    {rule, corev1.TaintNodeUnreachable},
		"out-of-service": {corev1.TaintNodeOutOfService},
	}
	for node, keys := range nodes {
		var spec corev1.NodeSpec
		for _, key := range keys {
			spec.Taints = append(spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoExecute})
		}
		testenv.Must(t, c.Client.Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}, Spec: spec}))
		for name, template := range templates {
			tolerations := slices.Clone(template.Spec.Tolerations)
			for i, toleration := range tolerations {
				if toleration.TolerationSeconds != nil { // the same list, without the wait
					tolerations[i].TolerationSeconds = new(min(*toleration.TolerationSeconds, 1))
				}
			}
			if name == "ordinary" { // or the API server would give it 300 s on a dead node
				tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists, TolerationSeconds: new(int64(2)), Effect: corev1.TaintEffectNoExecute}}
			}
			testenv.Must(t, c.Client.Create(ctx, &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name + "-on-" + node},
				Spec:       corev1.PodSpec{NodeName: node, Tolerations: tolerations, Containers: []corev1.Container{{Name: name, Image: "earmark"}}},
			}))
		}
	}

	// The ordinary pods go last, so by then every other eviction has happened.
	// The eviction controller misses pods without an index that the DaemonSet controller adds.
	c.StartControllerManager(t, "taint-eviction-controller", "daemonset")
	testenv.Eventually(t, func() error {
		for node := range nodes {
			for name := range templates {
				var pod corev1.Pod
				testenv.Must(t, c.Client.Get(ctx, client.ObjectKey{Namespace: "default", Name: name + "-on-" + node}, &pod))
				stays := onEveryNode(name) || node == "tainted" && name != "ordinary"
				switch evicted := pod.DeletionTimestamp != nil; {
				case stays && evicted:
					t.Fatalf("%s was evicted", pod.Name)
				case !stays && !evicted:
					return fmt.Errorf("%s was not evicted", pod.Name)
				}
			}
		}
		return nil
	})
}

// This asks the scheduler's own filter. The end-to-end tests ask a running scheduler.
func TestWhereEachPodCanBeScheduled(t *testing.T) {
	for name, pod := range everyPod(t) {
		lastResort := pod.Spec.Affinity != nil && pod.Spec.Affinity.PodAntiAffinity != nil
		if lastResort == slices.Contains([]string{"controller", "machines", "agent", "topology"}, name) {
			t.Errorf("%s: the affinity is %v", name, pod.Spec.Affinity)
		}
		anywhere := onEveryNode(name) || lastResort
		for taint, want := range map[corev1.Taint]bool{
			{Key: "example.com/rule", Effect: corev1.TaintEffectNoExecute}:             true,
			{Key: earmark.UndiscoveredTaint, Effect: corev1.TaintEffectNoSchedule}:     true,
			{Key: "example.com/rule", Effect: corev1.TaintEffectNoSchedule}:            anywhere,
			{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}: anywhere,
			{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule}:   anywhere,
		} {
			if got := scheduling.TolerationsTolerateTaint(klog.Background(), pod.Spec.Tolerations, &taint, false); got != want {
				t.Errorf("%s on a node with %s: got %v, want %v", name, taint.ToString(), got, want)
			}
		}
	}
}
