package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// FeatureSet stores one large feature for all the NodeFeatures of its namespace that have it.
// It is named by the hash of its content, and never changes.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories=earmark
// +kubebuilder:printcolumn:name=Feature,type=string,JSONPath=`.spec.feature`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
type FeatureSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a FeatureSet cannot be changed"
	Spec FeatureSetSpec `json:"spec"`
}

// FeatureSetSpec is the content of a FeatureSet.
//
// +structType=atomic
type FeatureSetSpec struct {
	// Feature is the feature's name, such as kernel.config.
	// +kubebuilder:validation:MaxLength=253
	Feature string `json:"feature"`
	// Content is JSON in the form of a NodeFeature's spec.features.
	// As text it costs the API server one field, not thousands.
	// +kubebuilder:validation:MaxLength=1400000
	Content string `json:"content"`
}

// FeatureSetList is a list of FeatureSets.
//
// +kubebuilder:object:root=true
type FeatureSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FeatureSet `json:"items"`
}
