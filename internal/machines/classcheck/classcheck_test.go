package classcheck

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/testenv/management"
)

func input() Input {
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "c", UID: "uid", Labels: map[string]string{"team": "a"}}}
	class, md := management.GiveTopology(cluster)
	return Input{Cluster: cluster, Class: class, ControlPlane: ControlPlane{Owned: true}, Deployments: []*clusterv1.MachineDeployment{md}}
}

func TestChecksOfATopology(t *testing.T) {
	in := input()
	check := func(name, label, value string, startup int32) *clusterv1.MachineHealthCheck {
		return &clusterv1.MachineHealthCheck{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: "ns", Name: name, Labels: map[string]string{"topology.cluster.x-k8s.io/owned": "", "cluster.x-k8s.io/cluster-name": "c"},
				OwnerReferences: []metav1.OwnerReference{{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "Cluster", Name: "c", UID: "uid"}},
			},
			Spec: clusterv1.MachineHealthCheckSpec{
				ClusterName: "c", Selector: metav1.LabelSelector{MatchLabels: map[string]string{"topology.cluster.x-k8s.io/owned": "", label: value}},
				Checks: clusterv1.MachineHealthCheckChecks{NodeStartupTimeoutSeconds: &startup},
			},
		}
	}
	want := Plan{Create: []*clusterv1.MachineHealthCheck{
		check("c-control", "cluster.x-k8s.io/control-plane", "", 900), check("c-gpu-x7", "topology.cluster.x-k8s.io/deployment-name", "gpu", 1200),
	}}
	if diff := cmp.Diff(want, Decide(in)); diff != "" {
		t.Error(diff)
	}

	// The Cluster's block replaces the class's whole, and the default is written out.
	in.Cluster.Spec.Topology.Workers.MachineDeployments[0].HealthCheck.Remediation.TriggerIf.UnhealthyInRange = "[1-2]"
	want.Create[1].Spec.Checks.NodeStartupTimeoutSeconds, want.Create[1].Spec.Remediation.TriggerIf.UnhealthyInRange = new(int32(600)), "[1-2]"
	if diff := cmp.Diff(want, Decide(in)); diff != "" {
		t.Error(diff)
	}
}

func TestChanges(t *testing.T) {
	entry := func(in *Input) *clusterv1.MachineDeploymentTopology {
		return &in.Cluster.Spec.Topology.Workers.MachineDeployments[0]
	}
	undefine := func(in *Input) {
		in.Class.Spec.Workers.MachineDeployments[0].HealthCheck = clusterv1.MachineDeploymentClassHealthCheck{}
	}
	for name, test := range map[string]struct {
		edit func(*Input)
		want string
	}{
		"nothing": {func(*Input) {}, ""},
		"class edited": {func(in *Input) {
			in.Class.Spec.ControlPlane.HealthCheck.Checks.NodeStartupTimeoutSeconds = new(int32(60))
		}, "update c-control"},
		"check edited":    {func(in *Input) { in.Checks[1].Spec.ClusterName = "other" }, "update c-gpu-x7"},
		"check annotated": {func(in *Input) { in.Checks[1].Annotations = map[string]string{"a": "b"} }, ""},
		"parent made an owner": {func(in *Input) {
			in.Checks[1].OwnerReferences = append(in.Checks[1].OwnerReferences, metav1.OwnerReference{Kind: "MachineDeployment"})
		}, "update c-gpu-x7"},
		"check deleted":          {func(in *Input) { in.Checks = in.Checks[:1] }, "create c-gpu-x7"},
		"disabled":               {func(in *Input) { in.Cluster.Spec.Topology.ControlPlane.HealthCheck.Enabled = new(false) }, "delete c-control"},
		"undefined":              {undefine, "delete c-gpu-x7"},
		"enabled but undefined":  {func(in *Input) { undefine(in); entry(in).HealthCheck.Enabled = new(true) }, "InvalidTopology"},
		"only maxInFlight":       {func(in *Input) { entry(in).HealthCheck.Remediation.MaxInFlight = new(intstr.FromInt32(1)) }, "update c-gpu-x7, ChecksDiscarded"},
		"entry removed":          {func(in *Input) { in.Cluster.Spec.Topology.Workers.MachineDeployments = nil }, "delete c-gpu-x7"},
		"parent gone":            {func(in *Input) { in.Deployments = nil }, "delete c-gpu-x7, ParentNotFound"},
		"parent deleting":        {func(in *Input) { in.Deployments[0].DeletionTimestamp = &metav1.Time{} }, "delete c-gpu-x7, ParentNotFound"},
		"parent without a name":  {func(in *Input) { delete(in.Deployments[0].Labels, clusterv1.ClusterTopologyMachineDeploymentNameLabel) }, "InvalidTopology, ParentNotFound"},
		"two parents":            {func(in *Input) { in.Deployments = append(in.Deployments, in.Deployments[0]) }, "InvalidTopology"},
		"unknown worker class":   {func(in *Input) { entry(in).Class = "typo" }, "InvalidTopology"},
		"control plane disowned": {func(in *Input) { in.ControlPlane.Owned = false }, "delete c-control, ParentNotFound"},
		"control plane unknown":  {func(in *Input) { in.ControlPlane = ControlPlane{Unknown: "forbidden"} }, "ParentUnknown"},
		"control plane has no Machines": {func(in *Input) {
			in.Class.Spec.ControlPlane.MachineInfrastructure = clusterv1.ControlPlaneClassMachineInfrastructureTemplate{}
		}, "delete c-control, InvalidTopology"},
		"user's check":            {func(in *Input) { in.Checks[1] = management.NewCheck(in.Cluster, "c-gpu-x7") }, "NameTaken"},
		"user's check, undefined": {func(in *Input) { in.Checks[1] = management.NewCheck(in.Cluster, "c-gpu-x7"); undefine(in) }, ""},
		"another Cluster's check": {func(in *Input) { in.Checks[1].Labels[clusterv1.ClusterNameLabel] = "other" }, "NameTaken"},
		"class missing":           {func(in *Input) { in.Class, in.Deployments = nil, nil }, "ClassNotFound"},
		"class not ready": {func(in *Input) {
			undefine(in)
			in.Class.Status.Conditions = []metav1.Condition{{Type: "VariablesReady", Status: "False"}}
		}, "ClassNotReady"},
		"paused": {func(in *Input) { undefine(in); in.Cluster.Spec.Paused = new(true) }, ""},
		"paused by annotation": {func(in *Input) {
			undefine(in)
			in.Cluster.Annotations = map[string]string{clusterv1.PausedAnnotation: ""}
		}, ""},
		"Cluster deleting": {func(in *Input) { in.Checks, in.Cluster.DeletionTimestamp = nil, &metav1.Time{} }, ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := input()
			in.Checks = Decide(in).Create
			test.edit(&in)
			plan := Decide(in)
			var got []string
			for _, check := range plan.Create {
				got = append(got, "create "+check.Name)
			}
			for _, update := range plan.Update {
				got = append(got, "update "+update.To.Name)
			}
			for _, check := range plan.Delete {
				got = append(got, "delete "+check.Name)
			}
			for _, problem := range plan.Problems {
				got = append(got, problem.Reason)
			}
			if got := strings.Join(got, ", "); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
			if hazards := Hazards(in); (len(hazards) > 0) != strings.Contains(test.want, "ChecksDiscarded") {
				t.Errorf("hazards: %v", hazards)
			}
		})
	}
}
