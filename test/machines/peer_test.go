package machines

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines"
	"earmark.dev/earmark/internal/machines/capacity"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/syncpolicy"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/management"
)

const (
	bootstrapGroup = "bootstrap.cluster.x-k8s.io"
	gpuLabel       = "feature.node.kubernetes.io/gpu"
	// quietTime spans several resyncs of the manager, and its limit of one run of a check in 15 s.
	quietTime = 25 * time.Second
)

// TestBesideClusterAPI needs CAPI_BIN, a folder with Cluster API's core manager as manager, its CRDs in crds/, and its
// webhook configurations, under their released names, in webhooks.yaml.
func TestBesideClusterAPI(t *testing.T) {
	dir := os.Getenv("CAPI_BIN")
	if dir == "" {
		t.Skip("skipped without CAPI_BIN, the folder of Cluster API's manager")
	}
	testenv.SkipUnlessIsolated(t, "compare-machines")
	p := &peer{T: t, mgmt: management.Start(t), workload: testenv.Start(t, testenv.Options{})}
	p.startManager(dir)
	_, p.port = p.mgmt.Run(t)
	go wait.UntilWithContext(t.Context(), p.provide, 300*time.Millisecond)

	cluster, c := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "peer", Name: "c"}}, p.mgmt.Client
	p.mgmt.AddSecret(t, cluster, p.workload.Identity)
	p.mgmt.ApplyFile(t, "testdata/topology.yaml")
	management.Await(t, c, cluster, func() bool { return management.Condition(cluster, machines.ModeCondition) == "True/BesideClusterAPI" })
	t.Log(capi.Get(cluster, machines.ModeCondition).Message)

	p.awaitNodes("7")
	var deployments clusterv1.MachineDeploymentList
	testenv.Must(t, c.List(t.Context(), &deployments))
	md := &deployments.Items[0]
	management.Await(t, c, md, func() bool { return strings.Contains(md.Annotations[capacity.LabelsAnnotation], gpuLabel+"=h100") })
	check := &clusterv1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Namespace: "peer", Name: md.Name}}
	management.Await(t, c, check, func() bool {
		return strings.Contains(check.Annotations[v1alpha1.HealthAnnotation], "healthy: 3 of 3") && cmp.Equal(check.Status.CurrentHealthy, new(int32(3)))
	})
	p.awaitQuiet("after the first sync")

	management.Edit(t, c, cluster, func() {
		labels := cluster.Spec.Topology.Workers.MachineDeployments[0].Metadata.Labels
		labels["rack"], labels["both"] = "8", "8"
	})
	p.awaitNodes("8")
	if by := p.replaceOne(); strings.Contains(by, "Earmark") {
		t.Errorf("Earmark marked a Machine of the manager's check: %s", by)
	}
	p.awaitNodes("8")
	p.awaitQuiet("after a label changed and the manager replaced a Machine")

	management.Edit(t, c, check, func() {
		check.Annotations[clusterv1.PausedAnnotation], check.Annotations[v1alpha1.HandOverAnnotation] = "", "true"
	})
	management.Await(t, c, check, func() bool { return management.Condition(check, "Paused") == "True/Paused" })
	if by := p.replaceOne(); !strings.Contains(by, "Earmark") {
		t.Errorf("the manager marked a Machine of a check that was handed over: %s", by)
	}
	p.awaitNodes("8")
	p.awaitQuiet("after the manager replaced a Machine that Earmark marked")
}

type peer struct {
	*testing.T
	mgmt     management.Cluster
	workload *testenv.Cluster
	port     int
}

func (p *peer) startManager(dir string) {
	_, err := envtest.InstallCRDs(p.mgmt.Config, envtest.CRDInstallOptions{
		Paths: []string{filepath.Join(dir, "crds")}, ErrorIfPathMissing: true, MaxTime: testenv.Patience,
		CRDs: []*apiextensionsv1.CustomResourceDefinition{
			management.ProviderCRD(management.InfrastructureGroup, "ExampleCluster"), management.ProviderCRD(management.InfrastructureGroup, "ExampleClusterTemplate"),
			management.ProviderCRD(bootstrapGroup, "ExampleConfig"), management.ProviderCRD(bootstrapGroup, "ExampleConfigTemplate"),
			management.ProviderCRD(management.ControlPlaneGroup, "ExampleControlPlaneTemplate"),
		},
	})
	testenv.Must(p, err)
	hooks := envtest.WebhookInstallOptions{Paths: []string{filepath.Join(dir, "webhooks.yaml")}, LocalServingHost: "127.0.0.1", LocalServingPort: testenv.FreePort(p)}
	testenv.Must(p, hooks.Install(p.mgmt.Config))
	p.Cleanup(func() { _ = hooks.Cleanup() })
	testenv.Run(p, filepath.Join(dir, "manager"), []string{
		"--webhook-port=" + strconv.Itoa(hooks.LocalServingPort), "--webhook-cert-dir=" + hooks.LocalServingCertDir,
		"--health-addr=0", "--diagnostics-address=0", "--sync-period=10s", "--additional-sync-machine-labels=^both$",
		"--feature-gates=ClusterTopology=true,MachineTaintPropagation=true",
	}, "KUBECONFIG="+p.mgmt.Kubeconfig)
	testenv.Eventually(p, func() error {
		return p.mgmt.Client.Create(p.Context(), &clusterv1.Cluster{
			ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "probe"},
			Spec:       clusterv1.ClusterSpec{ControlPlaneRef: clusterv1.ContractVersionedObjectReference{APIGroup: management.ControlPlaneGroup, Kind: "ExampleControlPlane", Name: "x"}},
		}, client.DryRunAll)
	})
}

func list(ctx context.Context, c client.Client, kind schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	var all unstructured.UnstructuredList
	all.SetGroupVersionKind(kind)
	err := c.List(ctx, &all)
	return all.Items, err
}

// provide plays the infrastructure, bootstrap and control plane providers. What fails is tried again.
func (p *peer) provide(ctx context.Context) {
	for kind, ready := range map[schema.GroupKind]string{
		{Group: management.InfrastructureGroup, Kind: "ExampleCluster"}:    `{"spec":{"controlPlaneEndpoint":{"host":"127.0.0.1","port":1}},"status":{"initialization":{"provisioned":true}}}`,
		{Group: management.ControlPlaneGroup, Kind: "ExampleControlPlane"}: `{"status":{"version":"v1.34.0","initialization":{"controlPlaneInitialized":true}}}`,
		{Group: bootstrapGroup, Kind: "ExampleConfig"}:                     `{"status":{"dataSecretName":"data","initialization":{"dataSecretCreated":true}}}`,
		{Group: management.InfrastructureGroup, Kind: "ExampleMachine"}:    `{"spec":{"providerID":"ID"},"status":{"interruptible":true,"initialization":{"provisioned":true}}}`,
	} {
		objects, _ := list(ctx, p.mgmt.Client, kind.WithVersion(management.Version))
		for _, obj := range objects {
			if obj.Object["status"] != nil {
				continue
			}
			if kind.Kind == "ExampleMachine" {
				node := management.NewNode(obj.GetName())
				node.Labels[gpuLabel], node.Annotations["nfd.node.kubernetes.io/feature-labels"] = "h100", "gpu"
				node.Spec.Taints = []corev1.Taint{clusterv1.NodeUninitializedTaint}
				if client.IgnoreAlreadyExists(p.workload.Client.Create(ctx, node)) != nil {
					continue
				}
			}
			_ = p.mgmt.Client.Patch(ctx, &obj, client.RawPatch(types.MergePatchType, []byte(strings.Replace(ready, `"ID"`, strconv.Quote(management.ProviderID(obj.GetName())), 1))))
		}
	}
}

func (p *peer) machines() []clusterv1.Machine {
	var all clusterv1.MachineList
	testenv.Must(p, p.mgmt.Client.List(p.Context(), &all))
	return all.Items
}

// awaitNodes waits for both programs' keys. Earmark alone must then find nothing to change but its own record.
func (p *peer) awaitNodes(rack string) {
	p.Helper()
	testenv.Eventually(p, func() error {
		all := p.machines()
		if len(all) != 3 {
			return fmt.Errorf("%d Machines", len(all))
		}
		for _, m := range all {
			var node corev1.Node
			if err := p.workload.Client.Get(p.Context(), client.ObjectKey{Name: m.Status.NodeRef.Name}, &node); err != nil {
				return fmt.Errorf("the Node of %s: %w\n%v", m.Name, err, m.Status.Conditions)
			}
			if node.Labels["rack"] != rack || node.Labels["both"] != rack {
				return fmt.Errorf("%s has labels %v", node.Name, node.Labels)
			}
			settings := syncpolicy.Settings{Taints: true, Extra: syncpolicy.FromArgs([]string{"--additional-sync-machine-labels=^both$"})}
			alone := syncpolicy.New(settings, &clusterv1.Cluster{}).Desired(&m, &node, syncpolicy.Facts{Interruptible: syncpolicy.Fact{Yes: true}})
			for _, change := range nodeplan.Plan(&node, alone.Desired).List {
				if change.Name != v1alpha1.MachineRecordAnnotation {
					return fmt.Errorf("the two programs differ on %s: %+v", node.Name, change)
				}
			}
		}
		return nil
	})
}

// replaceOne fails a Node, waits until the manager has deleted its Machine, and returns the verdict's message.
func (p *peer) replaceOne() string {
	p.Helper()
	const finalizer = "example.com/test"
	m, c := &p.machines()[0], p.mgmt.Client
	management.Edit(p, c, m, func() { m.Finalizers = append(m.Finalizers, finalizer) })
	node := management.NewNode(m.Status.NodeRef.Name)
	management.EditStatus(p, p.workload.Client, node, func() { management.SetReady(node, "False", time.Now().Add(-time.Hour)) })
	management.Await(p, c, m, func() bool { return m.DeletionTimestamp != nil })
	verdict := capi.Get(m, clusterv1.MachineHealthCheckSucceededCondition)
	p.Logf("the manager deleted %s on %s: %s", m.Name, verdict.Reason, verdict.Message)
	message := verdict.Message
	management.Edit(p, c, m, func() { m.Finalizers = slices.DeleteFunc(m.Finalizers, func(f string) bool { return f == finalizer }) })
	testenv.Eventually(p, func() error {
		if slices.ContainsFunc(p.machines(), func(other clusterv1.Machine) bool { return other.Name == m.Name }) {
			return fmt.Errorf("%s is still there", m.Name)
		}
		return nil
	})
	return message
}

func (p *peer) versions() map[string]string {
	versions := map[string]string{}
	note := func(c client.Client, kind schema.GroupVersionKind) {
		objects, err := list(p.Context(), c, kind)
		testenv.Must(p, err)
		for _, obj := range objects {
			versions[kind.Kind+" "+obj.GetName()] = obj.GetResourceVersion()
		}
	}
	note(p.workload.Client, corev1.SchemeGroupVersion.WithKind("Node"))
	for _, kind := range []string{"Cluster", "Machine", "MachineSet", "MachineDeployment", "MachineHealthCheck"} {
		note(p.mgmt.Client, clusterv1.GroupVersion.WithKind(kind))
	}
	return versions
}

// awaitQuiet waits for a stretch in which neither program writes anything.
func (p *peer) awaitQuiet(when string) {
	p.Helper()
	start, since, before := time.Now(), time.Now(), p.versions()
	var last string
	testenv.Eventually(p, func() error {
		if now := p.versions(); !maps.Equal(before, now) {
			since, before, last = time.Now(), now, cmp.Diff(before, now)
		}
		if time.Since(since) < quietTime {
			return fmt.Errorf("%s, objects keep being rewritten:\n%s", when, last)
		}
		return nil
	})
	writes, err := management.Metric(p.port, "earmark_machines_writes_total")
	testenv.Must(p, err)
	p.Logf("%s: settled in %s, then none of %d objects changed for %s; Earmark has made %v writes",
		when, since.Sub(start).Round(time.Second), len(before), quietTime, writes)
}
