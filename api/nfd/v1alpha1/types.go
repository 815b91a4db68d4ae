// Package v1alpha1 holds NFD's kinds as Earmark's CRDs define them: NFD's specs, with a status for rules
// and with atomic lists and maps, which keep managed fields small.
//
// +kubebuilder:object:generate=true
// +groupName=nfd.stand-in
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	earmark "earmark.dev/earmark/api/v1alpha1"
)

// AddToScheme registers these kinds. A scheme takes either them or those of NFD's module.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(nfd.SchemeGroupVersion,
		&NodeFeature{}, &NodeFeatureList{},
		&NodeFeatureRule{}, &NodeFeatureRuleList{},
		&NodeFeatureGroup{}, &NodeFeatureGroupList{})
	metav1.AddToGroupVersion(s, nfd.SchemeGroupVersion)
	return nil
}

// NodeFeature reports features and labels for the Node named in its nfd.node.kubernetes.io/node-name label.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=earmark
type NodeFeature struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeFeatureSpec `json:"spec"`
}

// NodeFeatureSpec is what one writer says about a node.
type NodeFeatureSpec struct {
	// Features are the input of rules.
	// +structType=atomic
	// +optional
	Features nfd.Features `json:"features"`
	// Labels are asked for directly.
	// +mapType=atomic
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
}

// NodeFeatureList is a list of NodeFeatures.
//
// +kubebuilder:object:root=true
type NodeFeatureList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeFeature `json:"items"`
}

// NodeFeatureRule turns features into labels, annotations, taints and extended resources.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=nfr,categories=earmark
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Matched,type=integer,JSONPath=`.status.matchedNodes`
// +kubebuilder:printcolumn:name=Held,type=integer,JSONPath=`.status.heldNodes`
// +kubebuilder:printcolumn:name=Waiting,type=integer,JSONPath=`.status.waitingNodes`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type NodeFeatureRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec nfd.NodeFeatureRuleSpec `json:"spec"`
	// +optional
	Status earmark.RuleStatus `json:"status,omitzero"`
}

// NodeFeatureRuleList is a list of NodeFeatureRules.
//
// +kubebuilder:object:root=true
type NodeFeatureRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeFeatureRule `json:"items"`
}

// NodeFeatureGroup lists, in its status, the nodes that any of its rules matches.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=nfg,categories=earmark
// +kubebuilder:subresource:status
type NodeFeatureGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec nfd.NodeFeatureGroupSpec `json:"spec"`
	// +optional
	Status NodeFeatureGroupStatus `json:"status,omitzero"`
}

// NodeFeatureGroupStatus is a group's membership.
type NodeFeatureGroupStatus struct {
	// Nodes are the members, by name.
	// +listType=atomic
	// +optional
	Nodes []nfd.FeatureGroupNode `json:"nodes"`
}

// NodeFeatureGroupList is a list of NodeFeatureGroups.
//
// +kubebuilder:object:root=true
type NodeFeatureGroupList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeFeatureGroup `json:"items"`
}
