package machines_test

import (
	"context"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/presence"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/management"
)

const managerDeployment = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: capi-controller-manager, namespace: default, labels: {cluster.x-k8s.io/provider: cluster-api}}
spec:
  selector: {matchLabels: {app: capi}}
  template:
    metadata: {labels: {app: capi}}
    spec: {containers: [{name: manager, image: manager, args: ["--additional-sync-machine-labels=^theirs$"]}]}`

// install creates a sign of Cluster API's manager until the test ends.
func (s *site) install(sign client.Object) {
	s.create(sign)
	s.Cleanup(func() { testenv.Must(s, client.IgnoreNotFound(s.mgmt.Client.Delete(context.Background(), sign))) })
}

func managerLease() *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: presence.LeaseName},
		Spec:       coordinationv1.LeaseSpec{LeaseDurationSeconds: new(int32(1)), RenewTime: &metav1.MicroTime{Time: time.Now().Add(-time.Hour)}},
	}
}

func testBeside(s *site) {
	s.install(testenv.Decode(s, managerDeployment)[0])
	s.giveTopology()
	s.annotate(s.cluster, v1alpha1.SyncLabelsAnnotation, "^(rack|theirs)$")
	s.editStatus(s.cluster, func() {
		for _, kind := range []string{"InfrastructureReady", "ControlPlaneInitialized"} {
			capi.Set(s.cluster, kind, "True", capi.Notice{Reason: "Test"}, time.Now())
		}
	})
	m, node := s.pair("a")
	m.Labels["rack"], m.Labels["theirs"], m.Annotations[note] = "7", "x", "1"
	node.Spec.Taints = []corev1.Taint{clusterv1.NodeUninitializedTaint}
	management.SetReady(node, "False", time.Now().Add(-time.Hour))
	check := management.NewCheck(s.cluster, "check")
	s.create(m, node, check)
	s.start()

	s.awaitCondition(s.cluster, machines.ModeCondition, "True/BesideClusterAPI")
	s.awaitReport(check, "mode: observing; Cluster API's manager runs this check\nhealthy: 0 of 1\nunhealthy: "+m.Name)
	s.await(node, func() bool { return node.Labels["rack"] == "7" })
	if len(node.Labels) != 2 || len(node.Annotations) != 1 || len(node.Spec.Taints) != 1 {
		s.Errorf("the Node has what is the manager's to write: %v %v", node.ObjectMeta, node.Spec)
	}
	version := m.ResourceVersion
	if s.refresh(m); m.ResourceVersion != version {
		s.Errorf("the Machine was written: %+v", m.Status)
	}
	if s.refresh(check); check.Status.Conditions != nil || check.OwnerReferences != nil || check.Labels != nil {
		s.Errorf("the check has what is the manager's to write: %+v", check)
	}
	var checks clusterv1.MachineHealthCheckList
	if testenv.Must(s, s.mgmt.Client.List(s.Context(), &checks, client.InNamespace(s.cluster.Namespace))); len(checks.Items) != 1 {
		s.Errorf("the topology's checks were created: %d in all", len(checks.Items))
	}

	s.edit(check, func() {
		check.Annotations[clusterv1.PausedAnnotation], check.Annotations[v1alpha1.HandOverAnnotation] = "", "true"
	})
	s.awaitCondition(m, owner, waiting)
	s.awaitCondition(check, allowed, "True/RemediationAllowed")
	s.expectCondition(check, "Paused", "")
}

func testSigns(s *site) {
	s.start()
	const webhooks = "{apiVersion: admissionregistration.k8s.io/v1, kind: "
	for _, sign := range []client.Object{
		managerLease(),
		testenv.Decode(s, webhooks+"MutatingWebhookConfiguration, metadata: {name: capi-mutating-webhook-configuration}}")[0],
		testenv.Decode(s, webhooks+"ValidatingWebhookConfiguration, metadata: {name: capi-validating-webhook-configuration}}")[0],
	} {
		s.awaitCondition(s.cluster, machines.ModeCondition, "True/Standalone")
		s.install(sign)
		s.awaitCondition(s.cluster, machines.ModeCondition, "True/BesideClusterAPI")
		s.delete(sign)
	}
}

func testTakeOver(s *site) {
	lease := managerLease()
	s.install(lease)
	version := lease.ResourceVersion
	m, node := s.pair("a")
	m.Annotations[note] = "1"
	s.create(m, node)
	s.start("-mode=take-over", "-additional-sync-machine-annotations=^extra$")
	s.awaitCondition(s.cluster, machines.ModeCondition, "True/TakenOver")
	s.await(node, func() bool { return node.Annotations[note] == "1" })
	if s.refresh(lease); lease.ResourceVersion != version {
		s.Error("the manager's Lease was written")
	}

	s.edit(lease, func() { lease.Spec.LeaseDurationSeconds = new(int32(3600)) })
	s.awaitCondition(s.cluster, machines.ModeCondition, "True/BesideClusterAPI")
	s.edit(m, func() { m.Annotations[note], m.Annotations["extra"] = "2", "2" })
	if s.await(node, func() bool { return node.Annotations["extra"] == "2" }); node.Annotations[note] != "1" {
		s.Error("the manager's key was written while it ran")
	}
}

func testDetectionFails(s *site) {
	var roles rbacv1.ClusterRoleList
	testenv.Must(s, s.mgmt.Client.List(s.Context(), &roles, client.MatchingLabels{v1alpha1.ComponentLabel: v1alpha1.ComponentMachines}))
	rules := slices.DeleteFunc(roles.Items[0].Rules, func(r rbacv1.PolicyRule) bool { return r.APIGroups[0] == "apps" })
	named := metav1.ObjectMeta{Namespace: testenv.Namespace, Name: "earmark-blind"}
	s.create(&corev1.ServiceAccount{ObjectMeta: named}, &rbacv1.ClusterRole{ObjectMeta: named, Rules: rules}, &rbacv1.ClusterRoleBinding{
		ObjectMeta: named, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: named.Name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: named.Namespace, Name: named.Name}},
	})
	s.start("-kubeconfig", s.mgmt.As(s, "blind").Kubeconfig)
	s.awaitCondition(s.cluster, machines.ModeCondition, "True/DetectionFailed")
}
