// Package e2e installs the real image with the real chart on a cluster that has a kubelet. Run it with make e2e.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

const namespace = testenv.Namespace

func TestMain(m *testing.M) {
	flag.String("context", "", "kubeconfig context of a disposable cluster; without it the tests are skipped")
	flag.String("repository", "", "repository of the image, which the nodes must have or be able to pull")
	flag.String("tag", "", "tag of the image")
	flag.String("host-programs", "", "folder of Earmark's programs; set it only when the tests run on the node itself")
	m.Run()
}

func setting(name string) string { return flag.Lookup(name).Value.String() }

// cluster is the named cluster, for the length of one test.
type cluster struct {
	*testenv.Cluster
	t *testing.T
	// node takes the controller, the test's pods and its taints.
	node string
}

func connect(t *testing.T) *cluster {
	if setting("context") == "" {
		t.Skip("skipped without a cluster: run make e2e or make e2e-realnode")
	}
	log.SetLogger(logr.Discard())
	rest, err := config.GetConfigWithContext(setting("context"))
	testenv.Must(t, err)
	c := &cluster{Cluster: &testenv.Cluster{}, t: t}
	c.Client, err = client.NewWithWatch(rest, client.Options{})
	testenv.Must(t, err)
	c.Clientset, err = kubernetes.NewForConfig(rest)
	testenv.Must(t, err)

	var nodes corev1.NodeList
	testenv.Must(t, c.Client.List(t.Context(), &nodes))
	for _, node := range nodes.Items {
		if len(node.Spec.Taints) == 0 {
			c.node = node.Name
		}
	}
	if c.node == "" {
		t.Fatal("the cluster has no Node without taints")
	}
	if len(c.pods("")) > 0 {
		t.Fatalf("the namespace %s has pods already; these tests need a cluster without Earmark", namespace)
	}
	t.Cleanup(c.reset)
	return c
}

// reset removes the release and all that it wrote, so that the next test starts from a bare Node.
func (c *cluster) reset() {
	if c.t.Failed() {
		c.describe()
	}
	c.helm("uninstall", testenv.Release, "--ignore-not-found")
	c.awaitNoPods()
	node := c.getNode()
	before := node.DeepCopy()
	node.Spec.Taints, node.Spec.Unschedulable = nil, false
	for _, keys := range []map[string]string{node.Labels, node.Annotations} {
		for key := range keys {
			if strings.HasPrefix(key, labelPrefix) || strings.HasPrefix(key, "nfd.") || strings.HasPrefix(key, earmark.Group) {
				delete(keys, key)
			}
		}
	}
	testenv.Must(c.t, c.Client.Patch(context.Background(), node, client.MergeFrom(before)))
	report := testenv.Decode(c.t, "{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeature}")[0]
	testenv.Must(c.t, c.Client.DeleteAllOf(context.Background(), report, client.InNamespace(namespace)))
}

func (c *cluster) describe() {
	ctx := context.Background()
	for _, pod := range c.pods("") {
		logs, _ := c.Clientset.CoreV1().Pods(namespace).GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(30))}).DoRaw(ctx)
		c.t.Logf("pod %s is %s:\n%s", pod.Name, pod.Status.Phase, logs)
	}
	var events corev1.EventList
	testenv.Must(c.t, c.Client.List(ctx, &events, client.InNamespace(namespace), client.MatchingFields{"type": corev1.EventTypeWarning}))
	for _, event := range events.Items {
		if event.Reason != "MissingClusterDNS" {
			c.t.Logf("%s: %s: %s", event.InvolvedObject.Name, event.Reason, event.Message)
		}
	}
}

func (c *cluster) helm(args ...string) {
	c.t.Helper()
	args = append(args, "--kube-context", setting("context"), "--namespace", namespace, "--wait", "--timeout", testenv.Patience.String())
	if out, err := exec.Command(os.Getenv("HELM"), args...).CombinedOutput(); err != nil {
		c.t.Fatalf("helm %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

// install installs or upgrades the chart, and waits until it is ready. Each value is an argument of --set.
func (c *cluster) install(values ...string) {
	c.t.Helper()
	args := []string{
		"upgrade", "--install", testenv.Release, repo.Path(c.t, "charts", "earmark"), "--create-namespace", "--reset-values",
		"--set-string", "image.repository=" + setting("repository") + ",image.tag=" + setting("tag"),
	}
	for _, name := range []string{"master", "operator"} {
		args = append(args, "--set-string", name+`.nodeSelector.kubernetes\.io/hostname=`+c.getNode().Labels[corev1.LabelHostname])
	}
	for _, value := range values {
		args = append(args, "--set", value)
	}
	c.helm(args...)
}

func (c *cluster) uninstall() {
	c.t.Helper()
	c.helm("uninstall", testenv.Release)
	c.awaitNoPods()
}

// pods lists a component's pods or, given "", all of Earmark's.
func (c *cluster) pods(component string) []corev1.Pod {
	c.t.Helper()
	options := []client.ListOption{client.InNamespace(namespace)}
	if component != "" {
		options = append(options, client.MatchingLabels{earmark.ComponentLabel: component})
	}
	var pods corev1.PodList
	testenv.Must(c.t, c.Client.List(context.Background(), &pods, options...))
	return pods.Items
}

func (c *cluster) awaitNoPods() {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		if pods := c.pods(""); len(pods) > 0 {
			return fmt.Errorf("pod %s is still there", pods[0].Name)
		}
		return nil
	})
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

// awaitPod returns a component's pod, other than the one named not, once it is ready on the test's node.
func (c *cluster) awaitPod(component, not string) (found *corev1.Pod) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		for _, pod := range c.pods(component) {
			if pod.Name != not && pod.Spec.NodeName == c.node && pod.DeletionTimestamp == nil && condition(&pod, corev1.PodReady).Status == corev1.ConditionTrue {
				found = &pod
				return nil
			}
		}
		return fmt.Errorf("no new %s is ready on %s", component, c.node)
	})
	return found
}

// replace deletes a component's pod, and waits for its successor.
func (c *cluster) replace(component string) {
	c.t.Helper()
	pod := c.awaitPod(component, "")
	testenv.Must(c.t, c.Client.Delete(c.t.Context(), pod))
	c.awaitPod(component, pod.Name)
}

// workload creates a user's pod for the test's node. It runs an idle agent, so that no second image is needed.
func (c *cluster) workload(change func(*corev1.PodSpec)) *corev1.Pod {
	c.t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "workload-"},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{corev1.LabelHostname: c.getNode().Labels[corev1.LabelHostname]},
			Containers: []corev1.Container{{
				Name: "idle", Image: setting("repository") + ":" + setting("tag"), ImagePullPolicy: corev1.PullIfNotPresent,
				Command: []string{"/earmark-agent", "-no-publish", "-feature-sources=fake"},
			}},
		},
	}
	if change != nil {
		change(&pod.Spec)
	}
	testenv.Must(c.t, c.Client.Create(c.t.Context(), pod))
	c.t.Cleanup(func() { c.remove(pod) })
	return pod
}

// remove deletes an object, and waits until it has gone.
func (c *cluster) remove(o client.Object) {
	c.t.Helper()
	testenv.Must(c.t, client.IgnoreNotFound(c.Client.Delete(context.Background(), o)))
	c.awaitGone(o)
}

func (c *cluster) awaitGone(o client.Object) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		if err := c.Client.Get(context.Background(), client.ObjectKeyFromObject(o), o); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("%s is still there", o.GetName())
	})
}

// await reads an object until it is as wanted.
func (c *cluster) await(o client.Object, what string, done func() bool) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		if err := c.Client.Get(context.Background(), client.ObjectKeyFromObject(o), o); err != nil || done() {
			return err
		}
		return fmt.Errorf("%s is not %s", o.GetName(), what)
	})
}

func (c *cluster) awaitRunning(pod *corev1.Pod) {
	c.t.Helper()
	c.await(pod, "running", func() bool { return pod.Status.Phase == corev1.PodRunning })
}

func unschedulable(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

// waiting returns nil if the scheduler has found no node for a pod of the component.
func (c *cluster) waiting(component string) error {
	for _, pod := range c.pods(component) {
		if unschedulable(&pod) {
			return nil
		}
	}
	return fmt.Errorf("no %s is waiting for a node", component)
}

// wantUndisturbed checks that these very pods still run.
func (c *cluster) wantUndisturbed(pods ...*corev1.Pod) {
	c.t.Helper()
	for _, pod := range pods {
		testenv.Must(c.t, c.Client.Get(c.t.Context(), client.ObjectKeyFromObject(pod), pod))
		if pod.DeletionTimestamp != nil || pod.Status.ContainerStatuses[0].RestartCount > 0 {
			c.t.Errorf("%s was evicted or restarted: %+v", pod.Name, pod.Status)
		}
	}
}
