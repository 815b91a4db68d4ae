package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ReadyCondition is the one condition of a rule object.
const ReadyCondition = "Ready"

// Reasons of ReadyCondition. The last two are also the reasons of Events on the object.
const (
	ReasonApplied = "Applied"
	ReasonFailing = "RuleFailing"
	ReasonBraked  = "Braked"
)

// RuleStatus is the status of a NodeFeatureRule or a NodeRule.
type RuleStatus struct {
	// ObservedGeneration is the generation that these figures describe.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// MatchedNodes counts the nodes that at least one of the rules matches.
	// Rules that give only vars count only if the object has no others.
	// +optional
	MatchedNodes int32 `json:"matchedNodes"`
	// HeldNodes counts the nodes that keep earlier outputs because a rule could not be told.
	// +optional
	HeldNodes int32 `json:"heldNodes"`
	// WaitingNodes counts the nodes where the brake holds a change back.
	// +optional
	WaitingNodes int32 `json:"waitingNodes"`
	// Errors are the first of the faults found.
	// +listType=atomic
	// +optional
	Errors []RuleError `json:"errors,omitempty"`
	// Conditions holds Ready, which is false while a rule fails or is braked.
	// +listType=map
	// +listMapKey=type
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// RuleError is one fault of one rule.
type RuleError struct {
	// Rule is the rule's name.
	// +optional
	Rule string `json:"rule,omitempty"`
	// Message names the field and the cause.
	Message string `json:"message"`
	// Nodes counts the nodes where it shows. It is left out for a fault that needs no node to be seen.
	// +optional
	Nodes int32 `json:"nodes,omitempty"`
	// ExampleNode is one of those nodes.
	// +optional
	ExampleNode string `json:"exampleNode,omitempty"`
}
