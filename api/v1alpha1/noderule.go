package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"
)

// NodeRule is a NodeFeatureRule with a node selector, CEL expressions, delays and Node conditions.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=nr,categories=earmark
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name=Matched,type=integer,JSONPath=`.status.matchedNodes`
// +kubebuilder:printcolumn:name=Held,type=integer,JSONPath=`.status.heldNodes`
// +kubebuilder:printcolumn:name=Waiting,type=integer,JSONPath=`.status.waitingNodes`
// +kubebuilder:printcolumn:name=Status,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type NodeRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec NodeRuleSpec `json:"spec"`
	// +optional
	Status RuleStatus `json:"status,omitzero"`
}

// NodeRuleSpec is a list of rules and the nodes that they apply to.
type NodeRuleSpec struct {
	// NodeSelector limits the rules to Nodes with these labels. Labels that rules wrote are not seen.
	// +optional
	NodeSelector *metav1.LabelSelector `json:"nodeSelector,omitempty"`
	// Rules run in order, and a later one wins.
	Rules []Rule `json:"rules"`
}

// Rule is one rule of a NodeRule.
type Rule struct {
	nfd.Rule `json:",inline"`

	// When is a CEL expression that must also be true for the rule to match.
	// +optional
	When string `json:"when,omitempty"`
	// For is how long a match must last before its outputs apply, such as 90s or 5m.
	// +optional
	For string `json:"for,omitempty"`
	// LabelExpressions are labels whose values are CEL expressions.
	// +optional
	LabelExpressions map[string]string `json:"labelExpressions,omitempty"`
	// AnnotationExpressions are annotations whose values are CEL expressions.
	// +optional
	AnnotationExpressions map[string]string `json:"annotationExpressions,omitempty"`
	// ExtendedResourceExpressions are extended resources whose quantities are CEL expressions.
	// +optional
	ExtendedResourceExpressions map[string]string `json:"extendedResourceExpressions,omitempty"`
	// VarExpressions are vars whose values are CEL expressions.
	// +optional
	VarExpressions map[string]string `json:"varExpressions,omitempty"`
	// Conditions describe the problem that a match shows. Where the rule does not match they have the opposite status.
	// +optional
	Conditions []Condition `json:"conditions,omitempty"`
}

// Condition is a Node condition that a rule sets.
type Condition struct {
	// Type names the condition. The kubelet's own types are refused.
	Type string `json:"type"`
	// Status is the condition's status while the rule matches. The default is "True".
	// +kubebuilder:validation:Enum="True";"False"
	// +optional
	Status corev1.ConditionStatus `json:"status,omitempty"`
	// Reason is a CamelCase word for the cause. The default is RuleMatched.
	// +optional
	Reason string `json:"reason,omitempty"`
	// Message explains the cause to people.
	// +optional
	Message string `json:"message,omitempty"`
	// MessageExpression is a CEL expression that gives the message.
	// +optional
	MessageExpression string `json:"messageExpression,omitempty"`
}

// NodeRuleList is a list of NodeRules.
//
// +kubebuilder:object:root=true
type NodeRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []NodeRule `json:"items"`
}
