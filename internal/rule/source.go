// Package rule is the one rule engine: it compiles NodeFeatureRules, NodeRules, groups and the agent's custom
// rules once, and evaluates them in three-valued logic, so that "could not tell" is never taken for "no".
package rule

import (
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
)

// Kind is the kind of object that rules come from.
type Kind string

// The kinds of object that hold rules.
const (
	NodeFeatureRule  Kind = "NodeFeatureRule"
	NodeRule         Kind = "NodeRule"
	NodeFeatureGroup Kind = "NodeFeatureGroup"
	Custom           Kind = "Custom"
)

// Features that no source on the node supplies.
const (
	// Matched holds the labels and vars of earlier rules. Only the engine fills it.
	Matched = "rule.matched"
	// NodeLabels holds the Node's own labels, which a nodeSelector is matched against.
	NodeLabels = "node.label"
)

// Source is an object's rules in the form of a NodeRule, which can express all the kinds.
type Source struct {
	Kind Kind
	Name string
	Spec v1alpha1.NodeRuleSpec
}

// FromFeatureRule returns the rules of a NodeFeatureRule.
func FromFeatureRule(name string, spec nfd.NodeFeatureRuleSpec) Source {
	rules := make([]v1alpha1.Rule, len(spec.Rules))
	for i, r := range spec.Rules {
		rules[i].Rule = r
	}
	return Source{Kind: NodeFeatureRule, Name: name, Spec: v1alpha1.NodeRuleSpec{Rules: rules}}
}

// FromGroup returns the rules of a NodeFeatureGroup. They see only each other's vars.
func FromGroup(name string, spec nfd.NodeFeatureGroupSpec) Source {
	rules := make([]v1alpha1.Rule, len(spec.Rules))
	for i, r := range spec.Rules {
		rules[i].Rule = nfd.Rule{
			Name: r.Name, Vars: r.Vars, VarsTemplate: r.VarsTemplate, MatchFeatures: r.MatchFeatures, MatchAny: r.MatchAny,
		}
	}
	return Source{Kind: NodeFeatureGroup, Name: name, Spec: v1alpha1.NodeRuleSpec{Rules: rules}}
}

// Language compiles the expressions of NodeRules. It is a plug, so that the agent need not link CEL.
type Language interface {
	Compile(text string, want Want) (Expression, error)
}

// Want is the type that an expression must have.
type Want uint8

// The types of expression.
const (
	// WantBool is a condition, which evaluates to "true" or "false".
	WantBool Want = iota
	// WantText is any value that can be written as text.
	WantText
)

// Expression is a compiled expression: a pure function of some features, safe for concurrent use.
type Expression interface {
	Reads() []Read
	// Eval takes one set for each of Reads, nil where the feature is absent.
	Eval(sets []*feature.Set) (string, error)
}

// Read is a feature that an expression reads.
type Read struct {
	Feature string
	// Elements are the only elements read, or nil if any could be.
	Elements []string
}
