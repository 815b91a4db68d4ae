package askcmd_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
)

// world is a real control plane with the chart's RBAC, and the real controller.
type world struct {
	*testenv.Cluster
	owner           testenv.TB
	binary, version string
	controller      *testenv.Process
	ticks           int
	// cpu is the processor time that commands have taken.
	cpu time.Duration
}

func newWorld(t testenv.TB, options testenv.Options) *world {
	w := &world{owner: t, binary: testenv.Build(t, "earmark"), Cluster: testenv.Start(t, options)}
	w.InstallCRDs(t)
	w.InstallChart(t)
	version, _, _ := w.run(t, "", nil, "version")
	w.version = strings.TrimSpace(strings.TrimPrefix(version, "earmark "))
	return w
}

// run runs the real binary, as the administrator unless env says otherwise.
func (w *world) run(t testenv.TB, dir string, env []string, args ...string) (stdout, stderr string, code int) {
	var out, errOut strings.Builder
	cmd := exec.Command(w.binary, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &out, &errOut
	cmd.Env = append(append(os.Environ(), "KUBECONFIG="+w.Kubeconfig), env...)
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatalf("%v", err)
	}
	w.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

// start runs the controller, and waits until it has published its settings.
func (w *world) start(t testenv.TB, args ...string) {
	w.stop()
	published := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.Namespace, Name: "earmark-effective-config"}}
	testenv.Must(t, client.IgnoreNotFound(w.Client.Delete(context.Background(), published)))
	identity := w.As(w.owner, earmark.ComponentController)
	args = append([]string{"controller", "-kubeconfig=" + identity.Kubeconfig, "-port=" + strconv.Itoa(testenv.FreePort(t)), "-bind-address=127.0.0.1", "-config=" + os.DevNull}, args...)
	w.controller = testenv.Run(w.owner, w.binary, args, identity.Env()...)
	testenv.Eventually(t, func() error {
		if w.controller.Exited() {
			t.Fatalf("the controller exited:\n%s", w.controller.Tail(10))
		}
		return w.Client.Get(context.Background(), client.ObjectKeyFromObject(published), published)
	})
}

func (w *world) stop() {
	if w.controller != nil {
		w.controller.Kill()
	}
}

// clear stops the controller, and deletes all that a test may have made.
func (w *world) clear(t testenv.TB) {
	w.stop()
	ctx := context.Background()
	for _, kind := range []client.Object{&nfdv1.NodeFeatureRule{}, &earmark.NodeRule{}, &corev1.Node{}} {
		testenv.Must(t, w.Client.DeleteAllOf(ctx, kind))
	}
	for _, namespace := range []string{testenv.Namespace, corev1.NamespaceDefault} {
		for _, kind := range []client.Object{&nfdv1.NodeFeature{}, &corev1.Pod{}, &corev1.Event{}} {
			testenv.Must(t, w.Client.DeleteAllOf(ctx, kind, client.InNamespace(namespace), client.GracePeriodSeconds(0)))
		}
		testenv.Must(t, w.Clientset.AppsV1().Deployments(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	}
}

// publish writes a node's report as its agent would. exists, which may be nil, spares it FeatureSets that are there.
func (w *world) publish(node string, r report.Report, exists func(set string) bool) error {
	ctx := context.Background()
	encoded, err := report.Encode(r, report.Compact)
	for _, set := range encoded.Sets {
		if set.Namespace = testenv.Namespace; exists == nil || !exists(set.Name) {
			err = errors.Join(err, client.IgnoreAlreadyExists(w.Client.Create(ctx, &set)))
		}
	}
	if err != nil {
		return err
	}
	maps.DeleteFunc(encoded.Annotations, func(_, value string) bool { return value == "" })
	encoded.Annotations[earmark.AgentAnnotation] = w.version
	return w.Client.Create(ctx, &nfdv1.NodeFeature{Spec: encoded.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: testenv.Namespace, Name: node, Annotations: encoded.Annotations, Labels: map[string]string{nfd.NodeFeatureObjNodeNameLabel: node},
	}})
}

func (w *world) nodes(t testenv.TB) []corev1.Node {
	list, err := w.Clientset.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{})
	testenv.Must(t, err)
	return list.Items
}

// settle returns once the controller has finished a pass over every Node under the rules as they are now. It tells so
// without any command's help: a rule puts an annotation on all Nodes, and a later pass over each takes it off again.
func (w *world) settle(t testenv.TB) {
	const key = "test.example/tick"
	await := func(want string) {
		testenv.Eventually(t, func() error {
			for _, node := range w.nodes(t) {
				if node.Annotations[key] != want {
					return fmt.Errorf("%s has the tick %q, not %q", node.Name, node.Annotations[key], want)
				}
			}
			return nil
		})
	}
	w.ticks++
	tick := &nfdv1.NodeFeatureRule{ObjectMeta: metav1.ObjectMeta{Name: "tick"}}
	tick.Spec.Rules = []nfd.Rule{{Name: "tick", Annotations: map[string]string{key: strconv.Itoa(w.ticks)}}}
	testenv.Must(t, w.Client.Create(context.Background(), tick))
	await(strconv.Itoa(w.ticks))
	testenv.Must(t, w.Client.Delete(context.Background(), tick))
	await("")
}
