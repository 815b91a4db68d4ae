package machines_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/management"
)

func testOwnerRemediation(s *site) {
	a, nodeA := s.add("a")
	b, nodeB := s.add("b")
	check, invalid, lost := management.NewCheck(s.cluster, "check"), management.NewCheck(s.cluster, "invalid"), management.NewCheck(s.cluster, "lost")
	check.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo = new(intstr.FromString("50%"))
	invalid.Spec.Selector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "a", Operator: "Near"}}
	lost.Spec.ClusterName = "absent"
	s.create(check, invalid, lost)
	s.start()
	s.awaitCondition(invalid, allowed, "False/InvalidSpec")
	s.awaitCondition(lost, allowed, "False/ClusterNotFound")
	s.awaitCondition(a, verdict, healthy)
	s.await(check, func() bool { return check.Status.ObservedGeneration == 1 && *check.Status.CurrentHealthy == 2 })

	// Nothing but the passing of time brings this verdict.
	s.setReady(nodeA, "False", 298*time.Second)
	s.awaitCondition(a, owner, waiting)
	deadline := nodeA.Status.Conditions[0].LastTransitionTime.Add(300 * time.Second)
	if c := capi.Get(a, verdict); c.Reason != "UnhealthyNode" || c.LastTransitionTime.Time.Before(deadline) {
		s.Errorf("verdict %v, with the deadline at %v", c, deadline)
	}
	s.awaitEvent(a, "MachineMarkedUnhealthy")
	s.awaitEvent(a, "NoRemediator")

	s.annotate(b, clusterv1.RemediateMachineAnnotation, "")
	s.awaitCondition(check, allowed, "False/TooManyUnhealthy")
	s.awaitEvent(check, "RemediationRestricted")
	s.awaitCondition(a, owner, "")
	s.awaitCondition(b, verdict, "False/HasRemediateAnnotation")
	s.expectCondition(b, owner, "")

	s.setReady(nodeA, "True", 0)
	s.awaitCondition(a, verdict, healthy)
	s.awaitCondition(b, owner, waiting)
	s.annotate(b, clusterv1.MachineSkipRemediationAnnotation, "")
	s.awaitCondition(b, owner, "")
	s.await(check, func() bool { return *check.Status.ExpectedMachines == 1 })

	// Heartbeats are no reason to write. The annotation on the same Node shows that they have been seen.
	s.awaitCondition(s.cluster, machines.ConnectedCondition, "True/Connected")
	versions := func() string {
		s.refresh(a)
		s.refresh(check)
		s.refresh(nodeA)
		return fmt.Sprint(a.ResourceVersion, " ", check.ResourceVersion, " ", nodeA.ResourceVersion)
	}
	before := versions()
	s.editStatus(nodeB, func() { nodeB.Status.Conditions[0].LastHeartbeatTime = metav1.Now() })
	s.annotate(b, note, "1")
	s.await(nodeB, func() bool { return nodeB.Annotations[note] == "1" })
	if after := versions(); after != before {
		s.Errorf("versions went from %s to %s", before, after)
	}
}

func testExternalRemediation(s *site) {
	a, nodeA := s.add("a")
	b, nodeB := s.add("b")
	check := management.NewCheck(s.cluster, "check")
	check.Spec.Remediation.TemplateRef = management.RemediationTemplate()
	check.Spec.Remediation.TemplateRef.Name = "typo"
	s.create(check)
	s.start()
	s.setReady(nodeA, "False", time.Hour)
	s.awaitCondition(a, external, "False/RemediationTemplateNotFound")
	s.await(check, func() bool {
		return strings.Contains(check.Annotations[v1alpha1.HealthAnnotation], "There is no remediation request for "+a.Name+": Cannot read ExampleRemediationTemplate typo")
	})
	s.awaitCondition(b, verdict, healthy)

	s.edit(check, func() { check.Spec.Remediation.TemplateRef.Kind = "ExampleMachineTemplate" })
	s.await(a, func() bool {
		c := capi.Get(a, external)
		return c != nil && strings.Contains(c.Message, "machines.remediations")
	})

	ref := s.mgmt.AddRemediationTemplate(s, s.cluster.Namespace)
	s.edit(check, func() { check.Spec.Remediation.TemplateRef = ref })
	s.awaitCondition(a, external, waiting)
	request := s.provided(management.InfrastructureGroup, "ExampleRemediation", a.Name)
	s.refresh(request)
	if diff := cmp.Diff([]any{
		map[string]any{"strategy": "reboot"}, map[string]string{"cluster.x-k8s.io/cluster-name": "c"},
		map[string]string{"cluster.x-k8s.io/cloned-from-name": "reboot", "cluster.x-k8s.io/cloned-from-groupkind": "ExampleRemediationTemplate.infrastructure.cluster.x-k8s.io"},
		[]metav1.OwnerReference{{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Machine", Name: a.Name, UID: a.UID}},
	}, []any{request.Object["spec"], request.GetLabels(), request.GetAnnotations(), request.GetOwnerReferences()}); diff != "" {
		s.Error(diff)
	}
	s.expectCondition(a, owner, "")

	// One Machine's request does not starve the next.
	s.setReady(nodeB, "False", time.Hour)
	s.awaitCondition(b, external, waiting)
	s.refresh(s.provided(management.InfrastructureGroup, "ExampleRemediation", b.Name))

	s.edit(check, func() { check.Spec.Remediation.TriggerIf.UnhealthyInRange = "[0-0]" })
	s.awaitCondition(check, allowed, "False/TooManyUnhealthy")
	s.setReady(nodeA, "True", 0)
	s.awaitCondition(a, verdict, healthy)
	s.expectCondition(a, external, "")
	s.awaitGone(request)
}

// An object that has the request's kind and name, but that the Machine controls, is neither taken for it nor deleted.
func testInfrastructureIsNoRequest(s *site) {
	m, node := s.add("a")
	lookalike := s.provided(management.InfrastructureGroup, "ExampleRemediation", m.Name)
	lookalike.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(m, clusterv1.GroupVersion.WithKind("Machine"))})
	check := management.NewCheck(s.cluster, "check")
	check.Spec.Remediation.TemplateRef = s.mgmt.AddRemediationTemplate(s, s.cluster.Namespace)
	s.create(lookalike, check)
	s.start()
	s.setReady(node, "False", time.Hour)
	s.awaitCondition(m, external, "False/RemediationRequestCreationFailed")
	s.setReady(node, "True", 0)
	s.awaitCondition(m, verdict, healthy)
	s.refresh(lookalike)
}

func testMissingNodes(s *site) {
	m, node := s.add("a")
	late, lateNode := s.pair("b")
	check := management.NewCheck(s.cluster, "check")
	s.create(late, check)
	s.start()
	s.await(m, func() bool { return m.Status.NodeRef.IsDefined() })
	s.awaitReport(check, fmt.Sprintf("unhealthy at %s: %s: The Machine has no Node", late.CreationTimestamp.Add(10*time.Minute).UTC().Format(time.RFC3339), late.Name))
	s.delete(node)
	s.awaitCondition(m, verdict, "False/NodeDeleted")

	// A verdict on a Machine whose Node cannot be named is confirmed by a list.
	s.annotate(late, clusterv1.RemediateMachineAnnotation, "")
	s.awaitCondition(late, owner, waiting)
	s.edit(late, func() { delete(late.Annotations, clusterv1.RemediateMachineAnnotation) })
	s.create(lateNode)
	s.awaitCondition(late, verdict, healthy)
}

func testOutage(s *site) {
	m, node := s.add("a")
	check := management.NewCheck(s.cluster, "check")
	s.create(check)
	s.start()
	s.awaitCondition(m, verdict, healthy)

	s.proxy.Set(management.Unavailable)
	s.annotate(m, clusterv1.RemediateMachineAnnotation, "")
	s.setReady(node, "False", time.Hour)
	s.awaitCondition(s.cluster, machines.ConnectedCondition, "False/Unreachable")
	s.awaitCondition(check, allowed, "Unknown/WorkloadClusterUnreachable")
	s.awaitEvent(check, "WorkloadClusterUnreachable")
	s.expectCondition(m, verdict, healthy)

	s.proxy.Set(management.NoFault)
	s.awaitCondition(m, owner, waiting)
	s.awaitCondition(s.cluster, machines.ConnectedCondition, "True/Connected")

	// After five failed probes the watch is given up, so one that hangs hides nothing for good.
	s.await(m, func() bool { return m.Status.NodeRef.IsDefined() })
	refused := s.proxy.Refusals()
	s.proxy.Set(management.Cut)
	s.annotate(node, "lost", "")
	testenv.Eventually(s, func() error {
		if n := s.proxy.Refusals() - refused; n < 8 {
			return fmt.Errorf("only %d requests were refused", n)
		}
		return nil
	})
	s.proxy.Set(management.NoFault)
	s.annotate(node, clusterv1.MachineAnnotation, "drift")
	s.await(node, func() bool { return node.Annotations[clusterv1.MachineAnnotation] == m.Name })
}

func testStaleCache(s *site) {
	m, node := s.add("a")
	check := management.NewCheck(s.cluster, "check")
	check.Spec.Checks.UnhealthyNodeConditions[0].TimeoutSeconds = new(int32(7200))
	s.create(check)
	s.setReady(node, "False", time.Hour)
	s.start("-workload-probe-interval=1h")
	s.awaitReport(check, "unhealthy at")
	s.await(m, func() bool { return m.Status.NodeRef.IsDefined() })

	s.proxy.Set(management.StaleWatches)
	s.setReady(node, "True", 0)
	s.edit(check, func() { check.Spec.Checks.UnhealthyNodeConditions[0].TimeoutSeconds = new(int32(60)) })
	s.await(check, func() bool { return check.Status.ObservedGeneration == check.Generation })
	s.expectCondition(m, owner, "")
	s.expectCondition(m, verdict, healthy)

	// No probe has noticed yet, and a load balancer's 404 is not a deleted Node.
	s.proxy.Set(management.Unavailable)
	s.annotate(check, "again", "")
	s.awaitCondition(check, allowed, "Unknown/WorkloadClusterUnreachable")
	s.expectCondition(m, verdict, healthy)
}

func testBudget(s *site) {
	a, nodeA := s.add("a")
	check := management.NewCheck(s.cluster, "check")
	check.Annotations[v1alpha1.BudgetAnnotation] = "1/1h"
	s.create(check)
	s.setReady(nodeA, "False", time.Hour)
	stop := s.start()
	s.awaitCondition(a, owner, waiting)
	stop()

	s.delete(a)
	b, nodeB := s.add("b")
	s.setReady(nodeB, "False", time.Hour)
	s.start()
	s.awaitCondition(check, allowed, "False/BudgetExhausted")
	s.expectCondition(b, owner, "")
	s.annotate(check, v1alpha1.BudgetAnnotation, "2/1h")
	s.awaitCondition(b, owner, waiting)
}

func testReportOnly(s *site) {
	m, node := s.add("a")
	check := management.NewCheck(s.cluster, "check")
	s.create(check)
	s.setReady(node, "False", time.Hour)
	s.start("-report-only")
	s.awaitReport(check, "mode: report only\nhealthy: 0 of 1\nunhealthy: "+m.Name)
	s.await(check, func() bool { return check.Status.ObservedGeneration == 1 })
	s.expectCondition(m, verdict, "")
	s.expectCondition(m, owner, "")
}

// giveTopology makes the Cluster a managed one, and returns the two checks that it should get.
func (s *site) giveTopology() (class *clusterv1.ClusterClass, md *clusterv1.MachineDeployment, control, workers *clusterv1.MachineHealthCheck) {
	s.edit(s.cluster, func() { class, md = management.GiveTopology(s.cluster) })
	parent := s.provided(management.ControlPlaneGroup, "ExampleControlPlane", s.cluster.Spec.ControlPlaneRef.Name)
	parent.SetLabels(map[string]string{clusterv1.ClusterTopologyOwnedLabel: ""})
	s.create(class, md, parent)
	return class, md, management.NewCheck(s.cluster, parent.GetName()), management.NewCheck(s.cluster, md.Name)
}

func (s *site) awaitOnlyOwner(check *clusterv1.MachineHealthCheck) {
	s.Helper()
	want := []metav1.OwnerReference{{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Cluster", Name: "c", UID: s.cluster.UID}}
	s.await(check, func() bool { return cmp.Equal(want, check.OwnerReferences) })
}

func testTopology(s *site) {
	class, md, control, workers := s.giveTopology()
	s.create(control)
	stop := s.start()
	s.awaitOnlyOwner(workers)
	s.awaitEvent(s.cluster, "TopologyCreate")
	s.awaitCondition(s.cluster, machines.TopologyCondition, "False/NameTaken")
	if s.refresh(control); control.Generation != 1 {
		s.Errorf("the user's check was changed: %v", control.Spec)
	}
	s.delete(control)
	s.await(control, func() bool { return cmp.Equal(control.Spec.Checks.NodeStartupTimeoutSeconds, new(int32(900))) })
	s.awaitCondition(s.cluster, machines.TopologyCondition, "")

	s.edit(class, func() {
		class.Spec.Workers.MachineDeployments[0].HealthCheck.Checks.NodeStartupTimeoutSeconds = new(int32(60))
	})
	s.await(workers, func() bool { return *workers.Spec.Checks.NodeStartupTimeoutSeconds == 60 })
	s.awaitEvent(s.cluster, "TopologyUpdate")
	s.edit(workers, func() { workers.Spec.Remediation.TriggerIf.UnhealthyInRange = "[1-2]" })
	s.await(workers, func() bool { return workers.Spec.Remediation.TriggerIf.UnhealthyInRange == "" })

	stop()
	s.delete(md)
	s.start()
	s.awaitGone(workers)
	s.awaitEvent(s.cluster, "TopologyDelete")
	s.refresh(control)
}

func testGarbageCollection(s *site) {
	_, _, control, workers := s.giveTopology()
	own := management.NewCheck(s.cluster, "own")
	s.create(own)
	s.start()
	checks := []*clusterv1.MachineHealthCheck{control, workers, own}
	for _, check := range checks {
		s.awaitOnlyOwner(check)
	}
	s.delete(s.cluster)
	for _, check := range checks {
		s.awaitGone(check)
	}
	testenv.Eventually(s, func() error {
		if n, err := management.Metric(s.port, "earmark_machines_cluster_connected"); err != nil || n != 0 {
			return fmt.Errorf("the Cluster is still connected: %v, %w", n, err)
		}
		return nil
	})
}
