// Package v1 holds the operator's kind. It accepts every object written for NFD's operator.
//
// +kubebuilder:object:generate=true
// +groupName=nfd.kubernetes.io
package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	// Kind is the name of the kind.
	Kind = "NodeFeatureDiscovery"
	// Finalizer is the one that NFD's operator uses, so that either operator can release the other's objects.
	Finalizer = "nfd-finalizer"
)

// GroupVersion returns the group and version of the kind.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: "nfd.kubernetes.io", Version: "v1"}
}

// AddToScheme registers the kind.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion(), &NodeFeatureDiscovery{}, &NodeFeatureDiscoveryList{})
	metav1.AddToGroupVersion(s, GroupVersion())
	return nil
}

// NodeFeatureDiscovery asks for Earmark's controller, agent and topology exporter in its namespace.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=nodefeaturediscoveries,categories=earmark
// +kubebuilder:metadata:annotations="api-approved.kubernetes.io=unapproved, kept for compatibility with the NFD operator"
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Available,type=string,JSONPath=`.status.conditions[?(@.type=="Available")].status`
// +kubebuilder:printcolumn:name=Progressing,type=string,JSONPath=`.status.conditions[?(@.type=="Progressing")].status`
// +kubebuilder:printcolumn:name=Degraded,type=string,JSONPath=`.status.conditions[?(@.type=="Degraded")].status`
// +kubebuilder:printcolumn:name=Agents,type=integer,JSONPath=`.status.components[?(@.name=="agent")].ready`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Degraded")].message`
type NodeFeatureDiscovery struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +nullable
	// +optional
	Spec Spec `json:"spec,omitzero"`
	// +optional
	// +kubebuilder:default={conditions:{{type:"Degraded",status:"Unknown",reason:"NoOperator",message:"No operator has seen this object. An operator serves only its own namespace.",lastTransitionTime:"1970-01-01T00:00:00Z"}}}
	Status Status `json:"status,omitzero"`
}

// Spec is what to run.
type Spec struct {
	// +nullable
	// +optional
	Operand Operand `json:"operand,omitzero"`
	// WorkerConfig is the agent's configuration file. A change restarts the agents.
	// +nullable
	// +optional
	WorkerConfig ConfigFile `json:"workerConfig,omitzero"`
	// TopologyUpdater runs the topology exporter. Switching it off also deletes its NodeResourceTopology objects.
	// +optional
	TopologyUpdater bool `json:"topologyUpdater,omitempty"`
	// Instance keeps this controller's annotations on Nodes apart from another's.
	// +optional
	Instance string `json:"instance,omitempty"`
	// ExtraLabelNs are more label domains to allow.
	// +nullable
	// +optional
	ExtraLabelNs []string `json:"extraLabelNs,omitempty"`
	// LabelWhiteList is a regular expression that a label's name, after the slash, must match.
	// +nullable
	// +optional
	LabelWhiteList string `json:"labelWhiteList,omitempty"`
	// EnableTaints lets rules taint Nodes.
	// +optional
	EnableTaints bool `json:"enableTaints,omitempty"`
	// PrunerOnDelete removes all that Earmark wrote on the Nodes when this object is deleted.
	// +optional
	PrunerOnDelete bool `json:"prunerOnDelete,omitempty"`
	// ResourceLabels has no effect. Use a rule's extendedResources.
	// +nullable
	// +optional
	ResourceLabels []string `json:"resourceLabels,omitempty"`
	// CustomConfig has no effect. Use a NodeFeatureRule, or sources.custom in workerConfig.
	// +nullable
	// +optional
	CustomConfig ConfigFile `json:"customConfig,omitzero"`
}

// Operand shapes the pods.
type Operand struct {
	// Image is an image of Earmark. The default is the operator's own.
	// +optional
	Image string `json:"image,omitempty"`
	// ImagePullPolicy is Always, IfNotPresent or Never. The default is the operator's own.
	// +optional
	ImagePullPolicy corev1.PullPolicy `json:"imagePullPolicy,omitempty"`
	// ServicePort is the controller's port for metrics and health. The default is 8080.
	// +optional
	ServicePort int32 `json:"servicePort,omitempty"`
	// WorkerTolerations are added to those of the agent and the exporter.
	// +optional
	WorkerTolerations []corev1.Toleration `json:"workerTolerations,omitempty"`
	// MasterTolerations are added to those of the controller.
	// +optional
	MasterTolerations []corev1.Toleration `json:"masterTolerations,omitempty"`
	// WorkerEnvs are added to the agent's environment.
	// +optional
	WorkerEnvs []corev1.EnvVar `json:"workerEnvs,omitempty"`
	// MasterEnvs are added to the environment of the controller and the prune Job.
	// +optional
	MasterEnvs []corev1.EnvVar `json:"masterEnvs,omitempty"`
}

// ConfigFile is a file's text.
type ConfigFile struct {
	// ConfigData is the text, in YAML.
	// +optional
	ConfigData string `json:"configData,omitempty"`
}

// Status is what runs.
type Status struct {
	// Conditions are Available, Upgradeable, Progressing, Degraded and SettingsIgnored.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Components count each workload's pods.
	// +optional
	Components []Component `json:"components,omitempty"`
	// Tolerations are those that follow from rules.
	// +optional
	Tolerations []DerivedToleration `json:"tolerations,omitempty"`
}

// Component counts the pods of one workload.
type Component struct {
	// Name is agent, controller or topology.
	Name    string `json:"name"`
	Desired int32  `json:"desired"`
	Ready   int32  `json:"ready"`
	Updated int32  `json:"updated"`
}

// DerivedToleration is a taint, of any value, that Earmark's pods tolerate.
// One that has no rules and is on no Node goes at the next rollout.
type DerivedToleration struct {
	Key    string             `json:"key"`
	Effect corev1.TaintEffect `json:"effect"`
	// Rules give the taint.
	// +optional
	Rules []RuleReference `json:"rules,omitempty"`
	// OnNodes is true while some Node has the taint.
	// +optional
	OnNodes bool `json:"onNodes,omitempty"`
}

// RuleReference names one rule of a NodeFeatureRule or a NodeRule.
type RuleReference struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Rule string `json:"rule"`
}

// NodeFeatureDiscoveryList is a list of NodeFeatureDiscoveries.
//
// +kubebuilder:object:root=true
type NodeFeatureDiscoveryList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeFeatureDiscovery `json:"items"`
}
