package system

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/testenv"
)

// world is a cluster with Earmark installed, as one test sees it.
type world struct {
	*testenv.Cluster
	t       *testing.T
	history *history
	earmark string
}

func newWorld(t *testing.T, options testenv.Options) *world {
	c := testenv.Start(t, options)
	c.InstallCRDs(t)
	c.InstallChart(t)
	return &world{c, t, observe(t, c), testenv.Build(t, "earmark")}
}

// run gives a subtest its own view.
func (w *world) run(name string, test func(*world)) {
	w.t.Run(name, func(t *testing.T) {
		view := *w
		view.t = t
		test(&view)
	})
}

// controller is a running `earmark controller`.
type controller struct {
	*testenv.Process
	port int
}

func (w *world) startController(args ...string) *controller {
	port, identity := testenv.FreePort(w.t), w.As(w.t, "controller")
	args = append([]string{"controller", "-kubeconfig", identity.Kubeconfig, "-bind-address=127.0.0.1", "-port", strconv.Itoa(port), "-enable-taints"}, args...)
	c := &controller{testenv.Run(w.t, w.earmark, args, identity.Env()...), port}
	testenv.Eventually(w.t, func() error {
		if c.Exited() {
			w.t.Fatalf("the controller exited:\n%s", c.Output())
		}
		_, err := c.fetch("/readyz")
		return err
	})
	return c
}

func (c *controller) fetch(path string) (string, error) {
	response, err := http.Get("http://" + testenv.Loopback(c.port) + path)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", path, response.Status, body)
	}
	return string(body), err
}

func (c *controller) metric(t *testing.T, name string) float64 {
	t.Helper()
	text, err := c.fetch("/metrics")
	testenv.Must(t, err)
	for line := range strings.Lines(text) {
		if value, ok := strings.CutPrefix(strings.TrimSpace(line), name+" "); ok {
			number, err := strconv.ParseFloat(value, 64)
			testenv.Must(t, err)
			return number
		}
	}
	t.Fatalf("no metric %s", name)
	return 0
}

func (c *controller) awaitMetric(t *testing.T, name string, want float64) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if got := c.metric(t, name); got != want {
			return fmt.Errorf("%s is %v, want %v", name, got, want)
		}
		return nil
	})
}

// command runs `earmark` as the administrator, and returns all its output and its exit code.
func (w *world) command(args ...string) (string, int) {
	cmd := exec.Command(w.earmark, args...)
	cmd.Env = append(cmd.Environ(), "KUBECONFIG="+w.Kubeconfig, "KUBERNETES_NAMESPACE="+testenv.Namespace)
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		w.t.Fatal(err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

func (w *world) get(node string) *corev1.Node {
	w.t.Helper()
	n, err := w.Clientset.CoreV1().Nodes().Get(context.Background(), node, metav1.GetOptions{})
	testenv.Must(w.t, err)
	return n
}

// addNode creates a Node, which goes when the test ends.
func (w *world) addNode(name string, change ...func(*corev1.Node)) string {
	w.t.Helper()
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	for _, c := range change {
		c(n)
	}
	testenv.Must(w.t, w.Client.Create(context.Background(), n))
	w.t.Cleanup(func() { _ = w.Client.Delete(context.Background(), n) })
	return name
}

func (w *world) patchNode(node, manager, patch string, subresource ...string) {
	w.t.Helper()
	_, err := w.Clientset.CoreV1().Nodes().Patch(context.Background(), node, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: manager}, subresource...)
	testenv.Must(w.t, err)
}

// object is something that a test has applied. It goes when the test ends.
type object struct {
	w *world
	*unstructured.Unstructured
}

func (w *world) apply(format string, args ...any) object {
	w.t.Helper()
	o := object{w, testenv.Decode(w.t, strings.ReplaceAll(fmt.Sprintf(format, args...), "\t", " "))[0]}
	w.ApplyObjects(w.t, o.Unstructured)
	w.t.Cleanup(func() { _ = w.Client.Delete(context.Background(), o.Unstructured) })
	return o
}

func (o object) delete() {
	o.w.t.Helper()
	testenv.Must(o.w.t, o.w.Client.Delete(context.Background(), o.Unstructured))
}

func (o object) annotate(key, value string) {
	o.w.t.Helper()
	patch := fmt.Sprintf(`{"metadata":{"annotations":{%q:%q}}}`, key, value)
	testenv.Must(o.w.t, o.w.Client.Patch(context.Background(), o.DeepCopy(), client.RawPatch(types.MergePatchType, []byte(patch))))
}

// report applies a node's own NodeFeature, with one attribute feature named after the test, so that tests can share a cluster.
func (w *world) report(node, attributes, labels string) object {
	w.t.Helper()
	return w.nodeFeature(testenv.Namespace, node, node, w.feature(), attributes, labels)
}

func (w *world) nodeFeature(namespace, name, node, feature, attributes, labels string) object {
	w.t.Helper()
	return w.apply(`
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeature
metadata: {namespace: %s, name: %s, labels: {nfd.node.kubernetes.io/node-name: %s}}
spec: {features: {attributes: {%s: {elements: {%s}}}}, labels: {%s}}`, namespace, name, node, feature, attributes, labels)
}

func (w *world) feature() string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' {
			return r
		}
		return -1
	}, w.t.Name())
	return "test." + name
}

// when is the part of a rule that matches an element of the test's feature.
func (w *world) when(element string) string {
	return fmt.Sprintf("matchFeatures: [{feature: %s, matchExpressions: {%s: {op: Exists}}}]", w.feature(), element)
}

// rules applies a NodeFeatureRule. Each rule is the inside of a flow mapping.
func (w *world) rules(name string, rules ...string) object {
	w.t.Helper()
	return w.apply("{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeatureRule, metadata: {name: %s}, spec: {rules: [{%s}]}}", name, strings.Join(rules, "}, {"))
}

func (w *world) nodeRules(name, selector string, rules ...string) object {
	w.t.Helper()
	return w.apply("{apiVersion: earmark.dev/v1alpha1, kind: NodeRule, metadata: {name: %s}, spec: {nodeSelector: {matchLabels: {%s}}, rules: [{%s}]}}", name, selector, strings.Join(rules, "}, {"))
}

// awaitStatus waits for the status of a rule object's current generation to have that reason and to pass accept.
func (o object) awaitStatus(reason string, accept func(earmark.RuleStatus) bool) earmark.RuleStatus {
	o.w.t.Helper()
	var status earmark.RuleStatus
	testenv.Eventually(o.w.t, func() error {
		var nfr nfdv1.NodeFeatureRule
		var nr earmark.NodeRule
		target, current := client.Object(&nfr), &nfr.Status
		if o.GetKind() == "NodeRule" {
			target, current = &nr, &nr.Status
		}
		testenv.Must(o.w.t, o.w.Client.Get(context.Background(), client.ObjectKey{Name: o.GetName()}, target))
		if status = *current; status.ObservedGeneration != target.GetGeneration() || status.Conditions[0].Reason != reason || !accept(status) {
			return fmt.Errorf("%s has the status %+v", o.GetName(), status)
		}
		return nil
	})
	return status
}

func (w *world) awaitEvent(about, reason, text string) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		list, err := w.Clientset.CoreV1().Events("").List(context.Background(), metav1.ListOptions{FieldSelector: "involvedObject.name=" + about})
		testenv.Must(w.t, err)
		var seen []string
		for _, e := range list.Items {
			seen = append(seen, e.Reason+": "+e.Message)
		}
		if !slices.ContainsFunc(seen, func(e string) bool { return strings.HasPrefix(e, reason+": ") && strings.Contains(e, text) }) {
			return fmt.Errorf("no Event %s with %q on %s, only %q", reason, text, about, seen)
		}
		return nil
	})
}

func (w *world) awaitGone(o client.Object) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		if err := w.Client.Get(context.Background(), client.ObjectKeyFromObject(o), o); !apierrors.IsNotFound(err) {
			return fmt.Errorf("%s is still there (%w)", o.GetName(), err)
		}
		return nil
	})
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from:\n%s", want, text)
		}
	}
}

// skipIfShort leaves the race run with the tests in which many things happen at once.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped with -short")
	}
}
