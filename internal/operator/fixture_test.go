package operator_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/operator/status"
	"earmark.dev/earmark/internal/testenv"
)

const (
	ownImage   = "registry.example/earmark:own"
	objectName = "nfd"
)

// fixture is a control plane with two Nodes, the chart's RBAC and the real operator.
// It stands in for the scheduler and the kubelets alone.
type fixture struct {
	*testenv.Cluster
	program  string
	identity testenv.Identity
	operator *testenv.Process
	audit    string
	// stuck holds the components whose pods neither become ready nor finish terminating, and such Nodes.
	stuck sync.Map
	owner *testing.T
}

func start(t *testing.T) *fixture {
	f := &fixture{program: testenv.Build(t, "earmark"), audit: filepath.Join(t.TempDir(), "audit"), owner: t}
	testenv.Must(t, os.WriteFile(f.audit+".yaml", []byte(`---
{apiVersion: audit.k8s.io/v1, kind: Policy, omitStages: [ResponseStarted, ResponseComplete],
  rules: [{level: Metadata, users: ["system:serviceaccount:earmark:earmark-operator"]}]}`), 0o600))
	f.Cluster = testenv.Start(t, testenv.Options{
		APIServerArgs: []string{"--audit-policy-file=" + f.audit + ".yaml", "--audit-log-path=" + f.audit},
		Schemes:       []func(*runtime.Scheme) error{operatorv1.AddToScheme},
	})
	f.InstallCRDs(t)
	f.InstallChart(t, "operator.enable=true")
	f.StartControllerManager(t, "daemonset", "deployment", "replicaset", "garbagecollector", "taint-eviction-controller")
	for _, name := range []string{"a", "b"} {
		f.Apply(t, "{apiVersion: v1, kind: Node, metadata: {name: "+name+", labels: {kubernetes.io/os: linux}}}")
	}
	own := &corev1.Pod{ObjectMeta: named("operator"), Spec: corev1.PodSpec{
		ServiceAccountName: "earmark-operator", Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers: []corev1.Container{{Name: "sidecar", Image: "proxy"}, {Name: "operator", Image: ownImage}},
	}}
	testenv.Must(t, f.Client.Create(t.Context(), own))
	f.identity = f.AsPod(t, own)
	f.startOperator(t)
	var kubelet sync.WaitGroup
	kubelet.Go(func() { wait.UntilWithContext(t.Context(), f.runPods, 50*time.Millisecond) })
	t.Cleanup(kubelet.Wait)
	return f
}

// run starts `earmark` with an identity.
func (f *fixture) run(t *testing.T, as testenv.Identity, args ...string) *testenv.Process {
	return testenv.Run(t, f.program, append(args, "-kubeconfig="+as.Kubeconfig, "-bind-address=127.0.0.1", "-port=0"), as.Env()...)
}

func (f *fixture) startOperator(t *testing.T) {
	t.Helper()
	f.operator = f.run(f.owner, f.identity, "operator", "--leader-elect")
}

// runPods ignores errors, as the next round tries again.
func (f *fixture) runPods(ctx context.Context) {
	var pods corev1.PodList
	_ = f.Client.List(ctx, &pods)
	for _, p := range pods.Items {
		_, stuck := f.stuck.Load(p.Labels[earmark.ComponentLabel])
		_, dead := f.stuck.Load(p.Spec.NodeName)
		switch {
		case stuck || dead:
		case p.DeletionTimestamp != nil:
			_ = f.Client.Delete(ctx, &p, client.GracePeriodSeconds(0), client.Preconditions{UID: &p.UID})
		case p.Spec.NodeName == "":
			node := "a"
			if a := p.Spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
				node = a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
			}
			_ = f.Client.SubResource("binding").Create(ctx, &p, &corev1.Binding{Target: corev1.ObjectReference{Name: node}})
		case p.Status.Phase != corev1.PodRunning:
			p.Status.Phase, p.Status.Conditions = corev1.PodRunning, []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
			_ = f.Client.Status().Update(ctx, &p)
		}
	}
}

// stick lasts until the test ends, or the function that it returns is called.
func (f *fixture) stick(t *testing.T, what string) (release func()) {
	f.stuck.Store(what, true)
	release = func() { f.stuck.Delete(what) }
	t.Cleanup(release)
	return release
}

func named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: testenv.Namespace, Name: name}
}

type pointer[T any] interface {
	*T
	client.Object
}

func key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: testenv.Namespace, Name: name}
}

// await returns the object once it exists and passes the check.
func await[T any, P pointer[T]](t *testing.T, f *fixture, name string, check func(P) bool) P {
	t.Helper()
	var o P
	testenv.Eventually(t, func() error {
		o = new(T)
		if err := f.Client.Get(t.Context(), key(name), o); err != nil || check == nil || check(o) {
			return err
		}
		o.SetManagedFields(nil)
		text, _ := json.Marshal(o)
		return fmt.Errorf("not as expected: %s", text)
	})
	return o
}

func exists[T any, P pointer[T]](t *testing.T, f *fixture, name string) bool {
	t.Helper()
	err := f.Client.Get(t.Context(), key(name), P(new(T)))
	testenv.Must(t, client.IgnoreNotFound(err))
	return !apierrors.IsNotFound(err)
}

func awaitGone[T any, P pointer[T]](t *testing.T, f *fixture, name string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if exists[T, P](t, f, name) {
			return fmt.Errorf("the %T %s is still there", P(nil), name)
		}
		return nil
	})
}

type discovery = operatorv1.NodeFeatureDiscovery

func objectYAML(name, spec string) string {
	return fmt.Sprintf("{apiVersion: nfd.kubernetes.io/v1, kind: NodeFeatureDiscovery, metadata: {name: %s}, spec: {%s}}", name, spec)
}

// setSpec applies the spec, and returns once the operator has acted on it.
func (f *fixture) setSpec(t *testing.T, spec string) *discovery {
	t.Helper()
	f.Apply(t, objectYAML(objectName, spec))
	return await(t, f, objectName, func(o *discovery) bool { return condition(o, status.Available).ObservedGeneration == o.Generation })
}

// settle applies the spec, and returns once all pods are new and ready.
func (f *fixture) settle(t *testing.T, spec string) *discovery {
	t.Helper()
	f.setSpec(t, spec)
	return await(t, f, objectName, func(o *discovery) bool {
		unready := slices.ContainsFunc(o.Status.Components, func(c operatorv1.Component) bool { return c.Ready != c.Desired })
		return condition(o, status.Upgradeable).Status == metav1.ConditionTrue && !unready
	})
}

func condition(o *discovery, kind string) metav1.Condition {
	if c := meta.FindStatusCondition(o.Status.Conditions, kind); c != nil {
		return *c
	}
	return metav1.Condition{}
}

func (f *fixture) awaitReason(t *testing.T, name, kind, reason string) *discovery {
	t.Helper()
	return await(t, f, name, func(o *discovery) bool {
		return condition(o, kind).Reason == reason && condition(o, kind).ObservedGeneration == o.Generation
	})
}

func (f *fixture) delete(t *testing.T, o client.Object, options ...client.DeleteOption) {
	t.Helper()
	testenv.Must(t, f.Client.Delete(t.Context(), o, options...))
}

func (f *fixture) patch(t *testing.T, o client.Object, patch string) {
	t.Helper()
	testenv.Must(t, f.Client.Patch(t.Context(), o, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (f *fixture) agent(t *testing.T) *appsv1.DaemonSet {
	t.Helper()
	return await[appsv1.DaemonSet](t, f, "earmark-agent", nil)
}

func (f *fixture) controller(t *testing.T) *appsv1.Deployment {
	t.Helper()
	return await[appsv1.Deployment](t, f, "earmark-controller", nil)
}

// pods returns a component's pods that are meant to stay.
func (f *fixture) pods(t *testing.T, component string) []corev1.Pod {
	t.Helper()
	var pods corev1.PodList
	testenv.Must(t, f.Client.List(t.Context(), &pods, client.MatchingLabels{earmark.ComponentLabel: component}))
	return slices.DeleteFunc(pods.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
}

// requests lists what the operator has asked of the API server, its Lease aside.
func (f *fixture) requests(t *testing.T) []string {
	t.Helper()
	text, err := os.ReadFile(f.audit)
	testenv.Must(t, err)
	var all []string
	for line := range strings.Lines(string(text)) {
		var event struct {
			Verb      string
			ObjectRef struct{ Resource, Name string }
		}
		if json.Unmarshal([]byte(line), &event) == nil && event.ObjectRef.Resource != "leases" {
			all = append(all, event.Verb+" "+event.ObjectRef.Resource+"/"+event.ObjectRef.Name)
		}
	}
	return all
}

// awaitPass returns after a whole pass that began later than the call. Its only request is the status of "bystander".
func (f *fixture) awaitPass(t *testing.T) {
	t.Helper()
	f.Apply(t, objectYAML("bystander", ""))
	f.delete(t, f.awaitReason(t, "bystander", status.Degraded, status.Conflict))
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}
