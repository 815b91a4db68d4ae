package rule

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
)

// Verdict is what a rule, or a part of one, says about a node.
type Verdict uint8

// The verdicts.
const (
	NoMatch Verdict = iota
	Match
	// Pending matches, but `for` has not passed. It carries its outputs and gives no back-references.
	Pending
	// Unknown could not be told, and has a Cause.
	Unknown
	// NotSelected is outside the object's nodeSelector.
	NotSelected
)

func (v Verdict) String() string {
	return [...]string{"NoMatch", "Match", "Pending", "Unknown", "NotSelected"}[v]
}

// MarshalText writes the verdict's name.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// Cause is why something could not be told. It is shared, so never change one.
type Cause struct {
	// Error marks a fault of the rule, as opposed to input that could not be read.
	Error bool
	// Text gives the field and the cause, and never the node's name.
	Text string
}

func fault(path string, err error) *Cause {
	return &Cause{Error: true, Text: path + ": " + err.Error()}
}

func unreadable(name, why string) *Cause {
	return &Cause{Text: fmt.Sprintf("%s could not be told: %s", name, why)}
}

// Outcome is one rule's result for one node. Its maps and slices are shared, so never change them.
type Outcome struct {
	Rule    *Rule
	Verdict Verdict
	// Cause is set when the verdict is Unknown.
	Cause *Cause
	// Since and Due are set when a rule with `for` matches: when the match began, and when its outputs apply.
	Since, Due time.Time
	// Keys are as written, and @ values unresolved.
	Labels, Annotations, Resources, Vars map[string]string
	Taints                               []corev1.Taint
	// Conditions have their defaults filled in and their messages evaluated.
	Conditions []v1alpha1.Condition
	// Trace holds every check of the rule, if Input.Trace asked for it.
	Trace []Check
}

// Result is a program's result for one node.
type Result struct {
	// Outcomes has one entry for each rule, in the order in which they ran.
	Outcomes []Outcome

	program  *Program
	features feature.View
}

// Reference splits a value of the form "@domain.feature.element".
func Reference(value string) (name, element string, ok bool) {
	rest, isRef := strings.CutPrefix(value, "@")
	domain, rest, _ := strings.Cut(rest, ".")
	short, element, complete := strings.Cut(rest, ".")
	if !isRef || !complete {
		return "", "", false
	}
	return value[1 : 2+len(domain)+len(short)], element, true
}

// Resolve looks an "@domain.feature.element" value up in the node's attributes and the final rule.matched.
// Any other value comes back as it is.
func (r Result) Resolve(value string) (resolved string, found bool, unknown *Cause) {
	if !strings.HasPrefix(value, "@") {
		return value, true, nil
	}
	name, element, ok := Reference(value)
	if !ok {
		return "", false, nil
	}
	if name == Matched {
		if r.program == nil {
			return "", false, nil
		}
		e := backrefs{program: r.program, earlier: r.Outcomes, lost: lostRules(r.features)}.lookup(element)
		if e.doubt != nil {
			return "", false, e.doubt.cause
		}
		return e.value, e.present, nil
	}
	set, why := r.features.Lookup(name)
	if why != "" {
		return "", false, unreadable(name, why)
	}
	resolved, found = set.Attributes().Get(element)
	return resolved, found, nil
}
