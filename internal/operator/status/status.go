// Package status turns what the operator has seen into a NodeFeatureDiscovery's conditions.
package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	earmark "earmark.dev/earmark/api/v1alpha1"
)

// The types of condition. All but the last are NFD's.
const (
	Available       = "Available"
	Upgradeable     = "Upgradeable"
	Progressing     = "Progressing"
	Degraded        = "Degraded"
	SettingsIgnored = "SettingsIgnored"
)

// Reasons that NFD's operator does not have.
const (
	NFDImage    = "NFDImage"
	InvalidSpec = "InvalidSpec"
	Conflict    = "Conflict"
	WriteFailed = "WriteFailed"
	PruneFailed = "PruneFailed"
	Stopping    = "Stopping"
	Pruning     = "Pruning"
)

// maxMessage is well within what the API server takes.
const maxMessage = 4096

// Cause is why a condition is true. The zero value makes it false.
type Cause struct{ Reason, Message string }

// Workload is a DaemonSet or a Deployment as its controller reports it.
type Workload struct {
	operatorv1.Component
	// Observed is false until its controller has seen the latest spec.
	Observed bool
	// Running counts old pods too.
	Running int32
}

// Facts are the outcome of one pass.
type Facts struct {
	// Fault is what keeps the spec from being carried out, and Waiting what the next step waits for.
	Fault, Waiting Cause
	Workloads      []Workload
	Ignored        []string
	Tolerations    []operatorv1.DerivedToleration
}

// reasons are NFD's for a component that is degraded, and for one that is progressing.
func reasons(component string) (degraded, progressing string) {
	switch component {
	case earmark.ComponentAgent:
		return "NFDWorkerDaemonSetDegraded", "NFDWorkerDaemonSetProgressing"
	case earmark.ComponentTopology:
		return "NFDTopologyDaemonSetDegraded", "NFDTopologyDaemonSetProgressing"
	default:
		return "NFDMasterDeploymentDegraded", "NFDMasterDeploymentProgressing"
	}
}

// Next returns the object's status. A condition keeps its transition time until its value changes.
func Next(o *operatorv1.NodeFeatureDiscovery, f Facts, now metav1.Time) operatorv1.Status {
	next := operatorv1.Status{Conditions: slices.Clone(o.Status.Conditions), Tolerations: f.Tolerations}
	degraded, progressing, serving := f.Fault, f.Waiting, len(f.Workloads) > 0
	var counts []string
	for _, w := range f.Workloads {
		next.Components = append(next.Components, w.Component)
		count := fmt.Sprintf("%s: %d of %d pods ready", w.Name, w.Ready, w.Desired)
		counts = append(counts, count)
		down, rolling := reasons(w.Name)
		serving = serving && w.Ready > 0
		if w.Ready == 0 && w.Observed {
			degraded = cmp.Or(degraded, Cause{down, count})
		}
		if !w.Observed || w.Updated < max(w.Desired, w.Running) {
			progressing = cmp.Or(progressing, Cause{rolling, fmt.Sprintf("%s: %d of %d pods updated", w.Name, w.Updated, max(w.Desired, w.Running))})
		}
	}

	set := func(kind string, holds bool, reason, message string) {
		c := metav1.Condition{Type: kind, Status: metav1.ConditionTrue, Reason: reason, ObservedGeneration: o.Generation, LastTransitionTime: now}
		if !holds {
			c.Status, c.Reason = metav1.ConditionFalse, "ConditionNotBeingMetCurrently"
		}
		if c.Message = message; len(message) > maxMessage {
			c.Message = strings.ToValidUTF8(message[:maxMessage], "") + "..."
		}
		meta.SetStatusCondition(&next.Conditions, c)
	}
	set(Available, serving, "AllInstanceComponentsAreDeployedSuccessfuly", strings.Join(counts, "; ")) // NFD's spelling
	set(Upgradeable, serving && degraded == Cause{} && progressing == Cause{}, "CanBeUpgraded", "")
	set(Progressing, progressing != Cause{}, progressing.Reason, progressing.Message)
	set(Degraded, degraded != Cause{}, degraded.Reason, degraded.Message)
	set(SettingsIgnored, len(f.Ignored) > 0, "NoEffect", strings.Join(f.Ignored, "\n"))
	return next
}
