// Package health decides what a Cluster's MachineHealthChecks make of its Machines, and what should be written because
// of it. It reads and writes nothing.
package health

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/capi"
)

// Presence is what is known of a Machine's Node.
type Presence int

const (
	// Unknown means that nobody could tell. It condemns no Machine.
	Unknown Presence = iota
	// Awaited means that the Machine has never had a Node.
	Awaited
	// Deleted means that the Node which the Machine names is gone.
	Deleted
	// Present means that the Node exists.
	Present
)

// Node is what a verdict needs of a Machine's Node.
type Node struct {
	Presence   Presence
	Name       string
	Conditions []corev1.NodeCondition
}

// State is the outcome of a verdict. Where checks overlap, the greatest wins.
type State int

const (
	// Healthy Machines have a Node, are not being deleted and have no timer running.
	Healthy State = iota
	// Undecided Machines are neither healthy nor unhealthy. They count against the short circuit.
	Undecided
	// Unhealthy Machines failed a test.
	Unhealthy
)

// Verdict is what one check makes of one Machine.
type Verdict struct {
	State State
	// Notice gives the test that fired, or that will fire at Deadline.
	capi.Notice
	// Deadline is when that test's timer runs out. It is zero if there is no timer.
	Deadline time.Time
}

// judge runs a check's tests on one Machine.
func (in *Input) judge(checks *clusterv1.MachineHealthCheckChecks, m *clusterv1.Machine) Verdict {
	if capi.Annotated(m, clusterv1.RemediateMachineAnnotation) {
		return Verdict{State: Unhealthy, Notice: capi.Noticef(clusterv1.MachineHealthCheckHasRemediateAnnotationReason,
			"The Machine has the annotation %s", clusterv1.RemediateMachineAnnotation)}
	}
	node := in.Node(m)
	verdict := Verdict{State: Undecided}
	if in.testable(m) {
		for _, t := range in.timers(checks, m, node) {
			if in.Now.After(t.Deadline) {
				t.State = Unhealthy
				return t
			}
			if verdict.Deadline.IsZero() || t.Deadline.Before(verdict.Deadline) {
				verdict = t
			}
		}
	}
	if verdict.Deadline.IsZero() && node.Presence == Present && m.DeletionTimestamp == nil {
		return Verdict{State: Healthy}
	}
	return verdict
}

// testable reports whether the Cluster has come far enough for the Machine to be expected to work.
func (in *Input) testable(m *clusterv1.Machine) bool {
	_, controlPlane := m.Labels[clusterv1.MachineControlPlaneLabel]
	return capi.Reached(in.Cluster, clusterv1.ClusterInfrastructureReadyCondition, in.Beside) &&
		(controlPlane || capi.Reached(in.Cluster, clusterv1.ClusterControlPlaneInitializedCondition, in.Beside))
}

// timers lists the tests that match the Machine, in order of rank.
func (in *Input) timers(checks *clusterv1.MachineHealthCheckChecks, m *clusterv1.Machine, node Node) []Verdict {
	var timers []Verdict
	add := func(reason, what string, since time.Time, seconds *int32) {
		timeout := time.Duration(ptr.Deref(seconds, 0)) * time.Second
		timers = append(timers, Verdict{Undecided, capi.Noticef(reason, "%s for more than %s", what, timeout), since.Add(timeout)})
	}
	for _, test := range checks.UnhealthyMachineConditions {
		if c := capi.Get(m, test.Type); c != nil && c.Status == test.Status {
			add(clusterv1.MachineHealthCheckUnhealthyMachineReason, fmt.Sprintf("The Machine has %s=%s", c.Type, c.Status),
				c.LastTransitionTime.Time, test.TimeoutSeconds)
		}
	}
	switch node.Presence {
	case Deleted:
		timers = append(timers, Verdict{Notice: capi.Noticef(clusterv1.MachineHealthCheckNodeDeletedReason, "Node %s has been deleted", node.Name)})
	case Awaited:
		if timeout := ptr.Deref(checks.NodeStartupTimeoutSeconds, clusterv1.DefaultNodeStartupTimeoutSeconds); timeout > 0 {
			add(clusterv1.MachineHealthCheckNodeStartupTimeoutReason, "The Machine has no Node", in.startedAt(m), &timeout)
		}
	case Present:
		for _, test := range checks.UnhealthyNodeConditions {
			for _, c := range node.Conditions {
				if c.Type == test.Type && c.Status == test.Status {
					add(clusterv1.MachineHealthCheckUnhealthyNodeReason, fmt.Sprintf("Node %s has %s=%s", node.Name, c.Type, c.Status),
						c.LastTransitionTime.Time, test.TimeoutSeconds)
				}
			}
		}
	}
	return timers
}

// startedAt is the moment from which the Machine could have produced a Node.
func (in *Input) startedAt(m *clusterv1.Machine) time.Time {
	start := m.CreationTimestamp.Time
	for _, c := range []*metav1.Condition{
		capi.Get(in.Cluster, clusterv1.ClusterControlPlaneInitializedCondition),
		capi.Get(in.Cluster, clusterv1.ClusterInfrastructureReadyCondition),
		capi.Get(m, clusterv1.MachineInfrastructureReadyCondition),
	} {
		if c != nil && c.Status == metav1.ConditionTrue && c.LastTransitionTime.After(start) {
			start = c.LastTransitionTime.Time
		}
	}
	return start
}
