package status

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
)

func pods(name string, desired, ready, updated int32) Workload {
	return Workload{Component: operatorv1.Component{Name: name, Desired: desired, Ready: ready, Updated: updated}, Observed: true}
}

func TestConditions(t *testing.T) {
	const available = "AllInstanceComponentsAreDeployedSuccessfuly " // NFD's spelling
	agent, controller := pods("agent", 3, 3, 3), pods("controller", 1, 1, 1)
	surging := controller
	surging.Running = 2
	for name, c := range map[string]struct {
		facts Facts
		want  string
	}{
		"healthy":          {Facts{Workloads: []Workload{agent, controller}}, available + "CanBeUpgraded "},
		"one unready node": {Facts{Workloads: []Workload{pods("agent", 3, 2, 3), controller}}, available + "CanBeUpgraded "},
		"rolling":          {Facts{Workloads: []Workload{pods("agent", 3, 2, 1), controller}}, available + "NFDWorkerDaemonSetProgressing "},
		"an old pod left":  {Facts{Workloads: []Workload{agent, surging}}, available + "NFDMasterDeploymentProgressing "},
		"just created":     {Facts{Workloads: []Workload{{Component: operatorv1.Component{Name: "agent"}}}}, "NFDWorkerDaemonSetProgressing "},
		"no nodes":         {Facts{Workloads: []Workload{pods("agent", 0, 0, 0), controller}}, "NFDWorkerDaemonSetDegraded "},
		"no controller":    {Facts{Workloads: []Workload{agent, pods("controller", 1, 0, 1)}}, "NFDMasterDeploymentDegraded "},
		"no exporter":      {Facts{Workloads: []Workload{agent, controller, pods("topology", 3, 0, 3)}}, "NFDTopologyDaemonSetDegraded "},
		"a long fault":     {Facts{Fault: Cause{InvalidSpec, strings.Repeat("é", 40000)}, Workloads: []Workload{agent}}, available + "InvalidSpec "},
		"dead fields":      {Facts{Ignored: []string{"x"}}, "NoEffect "},
	} {
		conditions := Next(&operatorv1.NodeFeatureDiscovery{}, c.facts, metav1.Now()).Conditions
		var got strings.Builder
		for _, c := range conditions {
			if c.Status == metav1.ConditionTrue {
				got.WriteString(c.Reason + " ")
			}
		}
		if errs := validation.ValidateConditions(conditions, nil); got.String() != c.want || len(conditions) != 5 || len(errs) > 0 {
			t.Errorf("%s: got %q, want %q; %v", name, &got, c.want, errs)
		}
	}
}

func TestOnlyATransitionMovesItsTime(t *testing.T) {
	o, then, now := &operatorv1.NodeFeatureDiscovery{}, metav1.NewTime(time.Unix(100, 0)), metav1.NewTime(time.Unix(200, 0))
	o.Status = Next(o, Facts{Workloads: []Workload{pods("agent", 3, 3, 3)}}, then)
	next := Next(o, Facts{Workloads: []Workload{pods("agent", 3, 2, 1)}}, now)
	for kind, want := range map[string]metav1.Time{Available: then, Degraded: then, Progressing: now, Upgradeable: now} {
		if got := meta.FindStatusCondition(next.Conditions, kind).LastTransitionTime; got != want {
			t.Errorf("%s: %v", kind, got)
		}
	}
}
