package health

import (
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines/capi"
)

const allowedCondition = clusterv1.MachineHealthCheckRemediationAllowedCondition

// CheckPlan is what one check should look like.
type CheckPlan struct {
	Check *clusterv1.MachineHealthCheck
	// Updated has the new metadata and status. The metadata holds the budget, so it is written before any Machine.
	Updated *clusterv1.MachineHealthCheck
	// Warnings are those that the check's report does not have yet.
	Warnings []capi.Notice
	// Spends is set if Updated records a remediation against the budget.
	Spends bool
	// Judged is set if Updated's status is Earmark's account of the check's current generation.
	Judged bool
}

func (in *Input) planCheck(r *run, timers Timers) CheckPlan {
	p := CheckPlan{Check: r.check, Updated: r.check.DeepCopy()}
	check := p.Updated
	if r.ours && !r.handedOver && in.Cluster != nil {
		capi.SetPaused(check, r.pausedBy, in.Now)
	}
	if r.pausedBy != "" {
		return p
	}

	warnings := in.warnings(r, timers)
	metav1.SetMetaDataAnnotation(&check.ObjectMeta, v1alpha1.HealthAnnotation, in.report(r, warnings))
	for _, w := range warnings {
		if !strings.Contains(r.check.Annotations[v1alpha1.HealthAnnotation], w.Reason+": ") {
			p.Warnings = append(p.Warnings, w)
		}
	}
	if !r.ours {
		return p
	}

	// A Cluster that is being deleted may have been asked to leave its checks behind.
	if in.Cluster != nil && in.Cluster.DeletionTimestamp == nil {
		adopt(check, in.Cluster)
	}
	switch {
	case r.invalid != nil:
		set(check, allowedCondition, metav1.ConditionFalse, *r.invalid, in.Now)
		check.Status.RemediationsAllowed = new(int32(0))
	case in.Outage != "":
		set(check, allowedCondition, metav1.ConditionUnknown, in.outage(), in.Now)
		check.Status.RemediationsAllowed = new(int32(0))
	default:
		p.Judged = true
		in.count(check, r)
		if record := r.budget.record(); record != "" {
			p.Spends = record != check.Annotations[v1alpha1.RemediationsAnnotation]
			check.Annotations[v1alpha1.RemediationsAnnotation] = record
		} else {
			delete(check.Annotations, v1alpha1.RemediationsAnnotation)
		}
	}
	return p
}

// adopt makes the check belong to its Cluster, unless it already belongs to another.
func adopt(check *clusterv1.MachineHealthCheck, cluster *clusterv1.Cluster) {
	i := slices.IndexFunc(check.OwnerReferences, func(ref metav1.OwnerReference) bool { return capi.RefersTo(&ref, clusterv1.ClusterKind) })
	switch owner := capi.OwnerReference(clusterv1.ClusterKind, cluster); {
	case i < 0:
		check.OwnerReferences = append(check.OwnerReferences, owner)
	case check.OwnerReferences[i].Name == cluster.Name:
		check.OwnerReferences[i] = owner
	default:
		return
	}
	metav1.SetMetaDataLabel(&check.ObjectMeta, clusterv1.ClusterNameLabel, cluster.Name)
}

func (in *Input) count(check *clusterv1.MachineHealthCheck, r *run) {
	status := &check.Status
	status.ExpectedMachines, status.CurrentHealthy = new(int32(len(r.targets))), new(int32(r.healthy))
	status.RemediationsAllowed = new(int32(0))
	status.Targets = nil
	for _, m := range r.targets {
		status.Targets = append(status.Targets, m.Name)
	}
	switch {
	case !r.allowed:
		set(check, allowedCondition, metav1.ConditionFalse, capi.Notice{Reason: clusterv1.MachineHealthCheckTooManyUnhealthyReason, Message: r.restriction()}, in.Now)
	case r.deferred > 0:
		set(check, allowedCondition, metav1.ConditionFalse, r.overBudget(), in.Now)
	default:
		set(check, allowedCondition, metav1.ConditionTrue, capi.Notice{Reason: clusterv1.MachineHealthCheckRemediationAllowedReason}, in.Now)
		status.RemediationsAllowed = new(int32(r.limit(len(r.targets)) - r.notHealthy()))
	}
}

func (r *run) restriction() string {
	return fmt.Sprintf("%d of %d Machines are not healthy, and remediation is allowed only for %d to %d",
		r.notHealthy(), len(r.targets), r.least, r.limit(len(r.targets)))
}

func (r *run) overBudget() capi.Notice {
	return capi.Noticef("BudgetExhausted", "The budget of %d in %s is spent until %s; Machines waiting: %d",
		r.budget.most, r.budget.window, stamp(r.budget.renewsAt()), r.deferred)
}

func (in *Input) outage() capi.Notice {
	return capi.Noticef("WorkloadClusterUnreachable", "No Machine is judged: %s", in.Outage)
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
