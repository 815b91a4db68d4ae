// Package v1alpha1 holds Earmark's own kinds, and the keys that it puts on other objects.
//
// +kubebuilder:object:generate=true
// +groupName=earmark.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is Earmark's API group, and the domain of its keys.
const Group = "earmark.dev"

// GroupVersion returns the group and version of these kinds.
func GroupVersion() schema.GroupVersion {
	return schema.GroupVersion{Group: Group, Version: "v1alpha1"}
}

// AddToScheme registers these kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion(), &FeatureSet{}, &FeatureSetList{}, &NodeRule{}, &NodeRuleList{})
	metav1.AddToGroupVersion(s, GroupVersion())
	return nil
}
