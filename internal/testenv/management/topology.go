package management

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// GiveTopology edits a Cluster to have a managed topology, and returns its class and its one MachineDeployment.
// The class gives the control plane, <cluster>-control, a start-up timeout of 900 s, and <cluster>-gpu-x7 one of 1,200 s.
func GiveTopology(cluster *clusterv1.Cluster) (*clusterv1.ClusterClass, *clusterv1.MachineDeployment) {
	template := clusterv1.ClusterClassTemplateReference{APIVersion: InfrastructureGroup + "/" + Version, Kind: "ExampleMachineTemplate", Name: "any"}
	workers := clusterv1.MachineDeploymentClass{Class: "worker"}
	workers.Bootstrap.TemplateRef, workers.Infrastructure.TemplateRef = template, template
	workers.HealthCheck.Checks.NodeStartupTimeoutSeconds = new(int32(1200))
	class := &clusterv1.ClusterClass{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "class"}}
	class.Spec.Infrastructure.TemplateRef, class.Spec.ControlPlane.TemplateRef = template, template
	class.Spec.ControlPlane.MachineInfrastructure.TemplateRef = template
	class.Spec.ControlPlane.HealthCheck.Checks.NodeStartupTimeoutSeconds = new(int32(900))
	class.Spec.Workers.MachineDeployments = []clusterv1.MachineDeploymentClass{workers}

	cluster.Spec.ControlPlaneRef = clusterv1.ContractVersionedObjectReference{APIGroup: ControlPlaneGroup, Kind: "ExampleControlPlane", Name: cluster.Name + "-control"}
	cluster.Spec.Topology = clusterv1.Topology{
		ClassRef: clusterv1.ClusterClassRef{Name: class.Name}, Version: "v1.34.0",
		Workers: clusterv1.WorkersTopology{MachineDeployments: []clusterv1.MachineDeploymentTopology{{Name: "gpu", Class: workers.Class}}},
	}
	md := NewDeployment(cluster, cluster.Name+"-gpu-x7")
	md.Labels[clusterv1.ClusterTopologyOwnedLabel], md.Labels[clusterv1.ClusterTopologyMachineDeploymentNameLabel] = "", "gpu"
	return class, md
}
