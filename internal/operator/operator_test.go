package operator_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	"earmark.dev/earmark/internal/operator/status"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

// The cases share one cluster. Each begins by applying the spec that it needs.
func TestOperator(t *testing.T) {
	f := start(t)
	for _, c := range []struct {
		name  string
		test  func(*testing.T, *fixture)
		short bool
	}{
		{"takes over from NFD's operator", testTakeOver, true},
		{"honours every field", testFields, true},
		{"is silent when idle", testIdle, false},
		{"keeps others' fields and repairs its own", testOwnedFields, false},
		{"rolls on a change of configuration", testConfigChange, false},
		{"keeps the last good spec", testBadSpec, false},
		{"counts nodes", testUnreadyNode, false},
		{"removes the exporter and its objects", testTopologyOff, true},
		{"accepts published objects", testPublished, false},
		{"tolerates before tainting", testTaintFollowsToleration, true},
		{"drops a toleration only at a rollout", testDropping, false},
		{"stops the writer first", testDeletion, true},
		{"prunes when asked", testPrune, false},
		{"leaves Helm's workloads alone", testHelmConflict, false},
		{"leaves orphaned workloads running", testOrphan, false},
		{"prunes after a foreground deletion", testForeground, false},
		{"takes NFD's flags", testFlags, false},
		{"is silent with a CRD that keeps only conditions", testOldCRD, false},
	} {
		if (c.short || !testing.Short()) && !t.Run(c.name, func(t *testing.T) { c.test(t, f) }) {
			return
		}
	}
	if out := f.operator.Output(); strings.Contains(out, "forbidden") {
		t.Errorf("the chart's RBAC refused the operator:\n%s", out)
	}
}

func testTakeOver(t *testing.T, f *fixture) {
	o := f.setSpec(t, "operand: {image: 'registry.k8s.io/nfd/node-feature-discovery:v0.19.0'}")
	if c := condition(o, status.Degraded); c.Reason != status.NFDImage || exists[appsv1.DaemonSet](t, f, "earmark-agent") {
		t.Fatalf("with NFD's image: %v", c)
	}
	for kind, name := range map[string]string{"Deployment": "nfd-master", "DaemonSet": "nfd-worker"} {
		f.Apply(t, strings.NewReplacer("KIND", kind, "NAME", name, "UID", string(o.UID)).Replace(`
apiVersion: apps/v1
kind: KIND
metadata:
  name: NAME
  ownerReferences: [{apiVersion: nfd.kubernetes.io/v1, kind: NodeFeatureDiscovery, name: nfd, uid: UID, controller: true}]
spec:
  selector: {matchLabels: {app: NAME}}
  template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: nfd, image: nfd}]}}`))
	}
	await(t, f, "nfd-master", func(d *appsv1.Deployment) bool { return d.Status.AvailableReplicas == 1 })

	release := f.stick(t, "a")
	o = f.setSpec(t, "")
	if c := condition(o, status.Progressing); c.Reason != status.Stopping || exists[appsv1.DaemonSet](t, f, "earmark-agent") || !exists[appsv1.DaemonSet](t, f, "nfd-worker") {
		t.Errorf("the agents changed while NFD's master ran: %v", c)
	}
	release()
	f.settle(t, "")
	awaitGone[appsv1.DaemonSet](t, f, "nfd-worker")
	if image := f.agent(t).Spec.Template.Spec.Containers[0].Image; image != ownImage {
		t.Errorf("the default image is %s", image)
	}
}

func testFields(t *testing.T, f *fixture) {
	o := f.settle(t, `topologyUpdater: true, instance: blue, enableTaints: true, extraLabelNs: [a.example, b.example], labelWhiteList: "^pci",
  resourceLabels: [a.example/x], workerConfig: {configData: "core: {sleepIntervl: 5s}"},
  operand: {image: "registry.example/earmark:v2", imagePullPolicy: Never, servicePort: 12000,
    workerEnvs: [{name: NODE_NAME, value: mine}], masterEnvs: [{name: M, value: "1"}],
    workerTolerations: [{key: w, operator: Exists}], masterTolerations: [{key: m, operator: Exists}]}`)
	wantContains(t, condition(o, status.SettingsIgnored).Message, "spec.resourceLabels", "spec.workerConfig.configData:1", "sleepIntervl")
	want := []operatorv1.Component{{Name: "agent", Desired: 2, Ready: 2, Updated: 2}, {Name: "controller", Desired: 1, Ready: 1, Updated: 1}, {Name: "topology", Desired: 2, Ready: 2, Updated: 2}}
	await(t, f, objectName, func(o *discovery) bool { return slices.Equal(o.Status.Components, want) })

	for component, toleration := range map[string]string{"agent": "w", "topology": "w", "controller": "m"} {
		pod := f.pods(t, component)[0].Spec
		if c := pod.Containers[0]; c.Image != "registry.example/earmark:v2" || c.ImagePullPolicy != corev1.PullNever || !hasKey(pod.Tolerations, toleration) {
			t.Errorf("%s: %s, %s, %v", component, c.Image, c.ImagePullPolicy, pod.Tolerations)
		}
	}
	if env := f.pods(t, "agent")[0].Spec.Containers[0].Env; !slices.Contains(env, corev1.EnvVar{Name: "NODE_NAME", Value: "mine"}) {
		t.Errorf("the agent's environment is %v", env)
	}
	c := f.controller(t).Spec.Template.Spec.Containers[0]
	wantContains(t, strings.Join(c.Args, " "), "-port=12000", "-instance=blue", "-enable-taints", "-extra-label-ns=a.example,b.example", "-label-whitelist=^pci")
	if c.Ports[0].ContainerPort != 12000 || c.LivenessProbe.HTTPGet.Port.StrVal != c.Ports[0].Name || !slices.Contains(c.Env, corev1.EnvVar{Name: "M", Value: "1"}) {
		t.Errorf("the controller's container is %v", c)
	}
	await[policyv1.PodDisruptionBudget](t, f, "earmark-controller", nil)

	// The real controller takes these arguments, and its account serves for an instance that the chart never knew.
	process := f.runController(t)
	await[corev1.ConfigMap](t, f, "blue.earmark-effective-config", nil)
	if code := process.Stop(); code != 0 || strings.Contains(process.Output(), "forbidden") {
		t.Errorf("the controller ended with %d:\n%s", code, process.Output())
	}
}

// runController runs the command of the controller's pod.
func (f *fixture) runController(t *testing.T) *testenv.Process {
	return f.runContainer(t, f.controller(t).Spec.Template.Spec)
}

func (f *fixture) runContainer(t *testing.T, pod corev1.PodSpec) *testenv.Process {
	c := pod.Containers[0]
	return f.run(t, f.As(t, strings.TrimPrefix(pod.ServiceAccountName, "earmark-")), slices.Concat(c.Command[1:], c.Args)...)
}

func testIdle(t *testing.T, f *fixture) {
	f.settle(t, "")
	f.awaitPass(t)
	before := len(f.requests(t))
	f.patch(t, &corev1.Node{ObjectMeta: named("a")}, `{"metadata": {"labels": {"noise": "1"}}}`)
	f.patch(t, &f.pods(t, "agent")[0], `{"metadata": {"labels": {"noise": "1"}}}`)
	f.Apply(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: noise}}")
	f.awaitPass(t)
	f.awaitPass(t)
	const barrier = "update nodefeaturediscoveries/bystander"
	if diff := cmp.Diff([]string{barrier, barrier}, f.requests(t)[before:]); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}

	versions := func() []string {
		return []string{f.agent(t).ResourceVersion, f.controller(t).ResourceVersion, await[discovery](t, f, objectName, nil).ResourceVersion}
	}
	was := versions()
	if code := f.operator.Stop(); code != 0 {
		t.Errorf("the operator ended with %d", code)
	}
	f.startOperator(t)
	f.awaitPass(t)
	if is := versions(); !slices.Equal(was, is) {
		t.Errorf("a restart changed the versions from %v to %v", was, is)
	}
}

func testOwnedFields(t *testing.T, f *fixture) {
	f.settle(t, "")
	const restarted = "kubectl.kubernetes.io/restartedAt"
	f.patch(t, f.controller(t), `{"spec": {"replicas": 2}}`)
	f.patch(t, f.agent(t), `{"spec": {"template": {"metadata": {"annotations": {"`+restarted+`": "now"}}, "spec": {"dnsPolicy": "Default"}}}}`)
	f.patch(t, &corev1.ConfigMap{ObjectMeta: named("earmark-agent")}, `{"data": {"nfd-worker.conf": "broken"}}`)
	f.delete(t, &policyv1.PodDisruptionBudget{ObjectMeta: named("earmark-controller")})

	agent := await(t, f, "earmark-agent", func(d *appsv1.DaemonSet) bool {
		return d.Spec.Template.Spec.DNSPolicy == corev1.DNSClusterFirstWithHostNet
	})
	await(t, f, "earmark-agent", func(m *corev1.ConfigMap) bool { return m.Data["nfd-worker.conf"] == "{}" })
	await[policyv1.PodDisruptionBudget](t, f, "earmark-controller", nil)
	f.awaitPass(t)
	if agent.Spec.Template.Annotations[restarted] != "now" || *f.controller(t).Spec.Replicas != 2 {
		t.Errorf("the restart or the scaling was undone")
	}
	f.patch(t, f.controller(t), `{"spec": {"replicas": 1}}`)
}

func testConfigChange(t *testing.T, f *fixture) {
	f.settle(t, "")
	old, controller := f.pods(t, "agent"), f.controller(t)
	f.settle(t, `workerConfig: {configData: "core: {sleepInterval: 5s} # it's mine\r\n"}`)
	await(t, f, "earmark-agent", func(m *corev1.ConfigMap) bool {
		return m.Data["nfd-worker.conf"] == "core: {sleepInterval: 5s} # it's mine\r\n"
	})
	for _, p := range old {
		awaitGone[corev1.Pod](t, f, p.Name)
	}
	if !cmp.Equal(controller.Spec.Template, f.controller(t).Spec.Template) {
		t.Errorf("the agent's configuration restarted the controller")
	}
}

func testBadSpec(t *testing.T, f *fixture) {
	f.settle(t, "")
	was := f.agent(t).Generation
	o := f.setSpec(t, `workerConfig: {configData: "core:\n  sleepInterval: soon"}`)
	wantContains(t, condition(o, status.Degraded).Message, "spec.workerConfig.configData:2", "core.sleepInterval")
	if condition(o, status.Available).Status != metav1.ConditionTrue || f.agent(t).Generation != was {
		t.Errorf("a typo touched the workloads: %v", o.Status)
	}

	const taint = "example.com/despite-typo"
	rule := f.applyRule(t, "NodeRule", taint, corev1.TaintEffectNoExecute)
	await(t, f, "earmark-agent", func(d *appsv1.DaemonSet) bool { return hasKey(d.Spec.Template.Spec.Tolerations, taint) })
	f.delete(t, rule)

	o = f.setSpec(t, "operand: {workerTolerations: [{key: k, operator: Exists, value: v}]}")
	wantContains(t, condition(o, status.Degraded).Message, "spec.operand.workerTolerations[0]")
	o = f.setSpec(t, "operand: {workerEnvs: [{name: A, valueFrom: {fieldRef: {fieldPath: nothing}}}]}")
	wantContains(t, condition(o, status.Degraded).Message, "DaemonSet earmark-agent", "fieldPath")
}

func testUnreadyNode(t *testing.T, f *fixture) {
	was := condition(f.settle(t, ""), status.Available)
	release := f.stick(t, "c")
	f.Apply(t, "{apiVersion: v1, kind: Node, metadata: {name: c, labels: {kubernetes.io/os: linux}}}")
	o := await(t, f, objectName, func(o *discovery) bool {
		return strings.Contains(condition(o, status.Available).Message, "agent: 2 of 3")
	})
	if is := condition(o, status.Available); is.Status != metav1.ConditionTrue || !is.LastTransitionTime.Equal(&was.LastTransitionTime) {
		t.Errorf("Available went from %v to %v", was, is)
	}
	release()
	f.patch(t, &corev1.Node{ObjectMeta: named("c")}, `{"metadata": {"labels": null}}`)
	await(t, f, "earmark-agent", func(d *appsv1.DaemonSet) bool { return d.Status.DesiredNumberScheduled == 2 })
}

func testPublished(t *testing.T, f *fixture) {
	files, err := filepath.Glob(filepath.Join(repo.Shared(t, "operator"), "*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no objects: %v", err)
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		testenv.Must(t, err)
		published := testenv.Decode(t, string(text))[0]
		published.SetAPIVersion(operatorv1.GroupVersion().String())
		published.SetNamespace(testenv.Namespace)
		published.SetName(objectName)
		if _, has, _ := unstructured.NestedString(published.Object, "spec", "operand", "image"); has {
			f.ApplyObjects(t, published.DeepCopy())
			f.awaitReason(t, objectName, status.Degraded, status.NFDImage)
		}
		testenv.Must(t, unstructured.SetNestedField(published.Object, ownImage, "spec", "operand", "image"))
		f.ApplyObjects(t, published)
		o := f.awaitReason(t, objectName, status.Upgradeable, "CanBeUpgraded")
		got := await[corev1.ConfigMap](t, f, "earmark-agent", nil).Data["nfd-worker.conf"]
		if want := o.Spec.WorkerConfig.ConfigData; want != "" && got != want {
			t.Errorf("%s: the agent's file is %q", file, got)
		}
		t.Logf("%s: ignored: %q", filepath.Base(file), condition(o, status.SettingsIgnored).Message)
	}
}

func testOldCRD(t *testing.T, f *fixture) {
	f.settle(t, "")
	crd := await[apiextensionsv1.CustomResourceDefinition](t, f, "nodefeaturediscoveries.nfd.kubernetes.io", nil)
	fields := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"].Properties
	delete(fields, "components")
	delete(fields, "tolerations")
	testenv.Must(t, f.Client.Update(t.Context(), crd))
	await(t, f, objectName, func(o *discovery) bool { return o.Status.Components == nil })
	f.setSpec(t, "resourceLabels: [a]")
	f.awaitPass(t)
	before := len(f.requests(t))
	f.awaitPass(t)
	f.awaitPass(t)
	if since := f.requests(t)[before:]; slices.Contains(since, "update nodefeaturediscoveries/"+objectName) {
		t.Errorf("the status was written again: %v", since)
	}
}

func testFlags(t *testing.T, f *fixture) {
	metrics, probes := testenv.Loopback(testenv.FreePort(t)), testenv.Loopback(testenv.FreePort(t))
	f.run(t, f.As(t, "operator"), "operator", "--leader-elect", "--metrics-bind-address="+metrics, "--health-probe-bind-address="+probes)
	for _, url := range []string{metrics + "/metrics", probes + "/healthz", probes + "/readyz"} {
		testenv.Eventually(t, func() error {
			answer, err := http.Get("http://" + url)
			if err != nil {
				return err
			}
			defer answer.Body.Close()
			if answer.StatusCode != http.StatusOK {
				return fmt.Errorf("%s: %s", url, answer.Status)
			}
			return nil
		})
	}
	bad := f.run(t, f.identity, "operator", "-metrics-bind-address=8080")
	if bad.Wait() != 2 {
		t.Errorf("a bad address was accepted")
	}
	wantContains(t, bad.Output(), "-metrics-bind-address", `"8080"`)
	bad = testenv.Run(t, f.program, []string{"operator", "-kubeconfig=" + f.identity.Kubeconfig}, "WATCH_NAMESPACE=a,b")
	bad.Wait()
	wantContains(t, bad.Output(), "WATCH_NAMESPACE", "one namespace")
}
