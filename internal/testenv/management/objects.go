package management

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/testenv"
)

// PoolLabel is on every new Machine, with the value Pool, and is what a new check selects.
const (
	PoolLabel = "pool"
	Pool      = "workers"
)

func member(cluster *clusterv1.Cluster, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: cluster.Namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: cluster.Name}, Annotations: map[string]string{},
	}
}

// ProviderID is the provider ID of the Machine and the Node of that name.
func ProviderID(name string) string { return "example://" + name }

// NewMachine returns a Machine whose Node is the one of the same name from NewNode.
func NewMachine(cluster *clusterv1.Cluster, name string) *clusterv1.Machine {
	m := &clusterv1.Machine{ObjectMeta: member(cluster, name), Spec: clusterv1.MachineSpec{
		ClusterName: cluster.Name, ProviderID: ProviderID(name), Bootstrap: clusterv1.Bootstrap{DataSecretName: new("bootstrap")},
		InfrastructureRef: clusterv1.ContractVersionedObjectReference{APIGroup: InfrastructureGroup, Kind: "ExampleMachine", Name: name},
	}}
	m.Labels[PoolLabel] = Pool
	return m
}

// NewNode returns a Node that has been Ready for an hour.
func NewNode(name string) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}, Annotations: map[string]string{}},
		Spec:       corev1.NodeSpec{ProviderID: ProviderID(name)},
		Status:     corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{KernelVersion: "6.12.0"}},
	}
	SetReady(node, corev1.ConditionTrue, time.Now().Add(-time.Hour))
	return node
}

// SetReady makes Ready the Node's only condition.
func SetReady(node *corev1.Node, status corev1.ConditionStatus, since time.Time) {
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastTransitionTime: metav1.NewTime(since)}}
}

// NewCheck returns a check that fails a Machine of the Pool once its Node has had Ready=False for five minutes.
func NewCheck(cluster *clusterv1.Cluster, name string) *clusterv1.MachineHealthCheck {
	return &clusterv1.MachineHealthCheck{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: name, Annotations: map[string]string{}},
		Spec: clusterv1.MachineHealthCheckSpec{
			ClusterName: cluster.Name, Selector: metav1.LabelSelector{MatchLabels: map[string]string{PoolLabel: Pool}},
			Checks: clusterv1.MachineHealthCheckChecks{UnhealthyNodeConditions: []clusterv1.UnhealthyNodeCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(300))},
			}},
		},
	}
}

// NewDeployment returns a MachineDeployment. Nothing creates its MachineSets.
func NewDeployment(cluster *clusterv1.Cluster, name string) *clusterv1.MachineDeployment {
	m := NewMachine(cluster, name)
	m.Labels[clusterv1.MachineDeploymentNameLabel] = name
	m.Spec.ProviderID, m.Spec.InfrastructureRef.Kind = "", "ExampleMachineTemplate"
	return &clusterv1.MachineDeployment{ObjectMeta: member(cluster, name), Spec: clusterv1.MachineDeploymentSpec{
		ClusterName: cluster.Name, Selector: metav1.LabelSelector{MatchLabels: m.Labels},
		Template: clusterv1.MachineTemplateSpec{ObjectMeta: clusterv1.ObjectMeta{Labels: m.Labels}, Spec: m.Spec},
	}}
}

// NewSet returns a MachineSet with the MachineDeployment's template.
func NewSet(md *clusterv1.MachineDeployment, name string) *clusterv1.MachineSet {
	md = md.DeepCopy()
	return &clusterv1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: md.Namespace, Name: name, Labels: md.Spec.Template.Labels, Annotations: map[string]string{}},
		Spec:       clusterv1.MachineSetSpec{ClusterName: md.Spec.ClusterName, Selector: md.Spec.Selector, Template: md.Spec.Template},
	}
}

// Join makes a Machine one of the MachineSet's.
func Join(m *clusterv1.Machine, ms *clusterv1.MachineSet) *clusterv1.Machine {
	m.Labels[clusterv1.MachineDeploymentNameLabel] = ms.Labels[clusterv1.MachineDeploymentNameLabel]
	m.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(ms, clusterv1.GroupVersion.WithKind("MachineSet"))}
	return m
}

// Create creates objects.
func Create(t testenv.TB, c client.Client, objects ...client.Object) {
	t.Helper()
	for _, obj := range objects {
		testenv.Must(t, c.Create(context.Background(), obj))
	}
}

// Edit reads obj afresh, with maps for its labels and annotations, calls change, and writes it back.
func Edit(t testenv.TB, c client.Client, obj client.Object, change func()) {
	t.Helper()
	edit(t, c, obj, change, func() error { return c.Update(context.Background(), obj) })
}

// EditStatus is Edit for the status.
func EditStatus(t testenv.TB, c client.Client, obj client.Object, change func()) {
	t.Helper()
	edit(t, c, obj, change, func() error { return c.Status().Update(context.Background(), obj) })
}

func edit(t testenv.TB, c client.Client, obj client.Object, change func(), write func() error) {
	t.Helper()
	backoff := retry.DefaultRetry
	backoff.Steps = 100
	testenv.Must(t, retry.RetryOnConflict(backoff, func() error {
		if err := c.Get(context.Background(), client.ObjectKeyFromObject(obj), obj); err != nil {
			return err
		}
		if obj.GetLabels() == nil {
			obj.SetLabels(map[string]string{})
		}
		if obj.GetAnnotations() == nil {
			obj.SetAnnotations(map[string]string{})
		}
		change()
		return write()
	}))
}
