package rule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"earmark.dev/earmark/api/v1alpha1"
)

// Object is a compiled Source. It can be part of many programs, and takes what it remembers with it.
type Object struct {
	Kind     Kind
	Name     string
	Rules    []*Rule
	Problems []Problem
	// Uses lists each place where a rule reads a feature.
	Uses []Use

	selector      labels.Selector // nil selects every node
	selectorFault *Cause
	readsNode     bool
}

// Problem is a fault or a warning that needs no node to be seen.
type Problem struct {
	// Rule is nil for a problem of the object.
	Rule *Rule
	// Path is the field, such as spec.rules[2].matchFeatures[0].feature.
	Path    string
	Message string
	Warning bool
}

func (p Problem) String() string { return p.Path + ": " + p.Message }

// Use is a field that reads a feature.
type Use struct{ Path, Feature string }

// Rule is one compiled rule.
type Rule struct {
	Object *Object
	Index  int
	// Name is unique in its object: a repeated or empty name gets "#n", n counting its occurrences.
	Name string
	Spec v1alpha1.Rule

	all   []*term
	any   [][]*term
	when  *expression
	delay time.Duration
	// fault is in a field that matters only once the rule matches.
	fault *Cause

	labels, annotations, resources, vars output
	conditions                           []v1alpha1.Condition
	messages                             []*expression // one for each condition, or none at all
	// templated lists the features that templates see, and is empty if none runs.
	templated []string
	rendered  memo[inputs, *rendering]
}

// Path is the rule's place in its object, such as spec.rules[2].
func (r *Rule) Path() string {
	if r.Object.Kind == NodeFeatureGroup {
		return fmt.Sprintf("spec.featureGroupRules[%d]", r.Index)
	}
	return fmt.Sprintf("spec.rules[%d]", r.Index)
}

func (r *Rule) terms() []*term { return slices.Concat(slices.Concat(r.any...), r.all) }

// KeyPath is the path of one key of the map at path.
func KeyPath(path, key string) string { return path + "." + key }

// CouldLabel reports whether the rule could give the label of that key, as written, on some node.
func (r *Rule) CouldLabel(key string) bool { return r.labels.could(key) }

// LabelKeys returns the labels that the rule spells out, in its template too. The caller must not change the slice.
func (r *Rule) LabelKeys() []string { return r.labels.keys }

// CouldGive reports whether the rule could put that key in rule.matched, as a label or a var.
func (r *Rule) CouldGive(key string) bool { return r.labels.could(key) || r.vars.could(key) }

func (o *Object) group() *Object {
	if o.Kind == NodeFeatureGroup {
		return o
	}
	return nil
}

// Compile never fails: faults go to Problems, and the faulty part evaluates to Unknown.
// With a nil lang, every expression is such a fault.
func Compile(src Source, lang Language) *Object {
	c := &compiler{lang: lang, object: &Object{Kind: src.Kind, Name: src.Name}, patternRoom: maxPatterns}
	c.nodeSelector(src.Spec.NodeSelector)
	taken := map[string]bool{}
	next := map[string]int{}
	for i, spec := range src.Spec.Rules {
		name := spec.Name
		for next[spec.Name]++; name == "" || taken[name]; {
			if name = fmt.Sprintf("%s#%d", spec.Name, next[spec.Name]); taken[name] {
				next[spec.Name]++
			}
		}
		taken[name] = true
		c.rule = &Rule{Object: c.object, Index: i, Name: name, Spec: spec}
		c.compileRule()
		c.object.Rules = append(c.object.Rules, c.rule)
	}
	return c.object
}

type compiler struct {
	lang   Language
	object *Object
	rule   *Rule
	// patternRoom is what is left of maxPatterns.
	patternRoom int
}

func (c *compiler) fail(path string, err error) *Cause {
	c.object.Problems = append(c.object.Problems, Problem{Rule: c.rule, Path: path, Message: err.Error()})
	return fault(path, err)
}

func (c *compiler) warn(path, format string, args ...any) {
	c.object.Problems = append(c.object.Problems, Problem{Rule: c.rule, Path: path, Message: fmt.Sprintf(format, args...), Warning: true})
}

func (c *compiler) reads(path, name string) {
	c.object.Uses = append(c.object.Uses, Use{path, name})
	c.object.readsNode = c.object.readsNode || strings.HasPrefix(name, "node.")
}

// computes notes text that computes values, as those can refer to the Node too.
func (c *compiler) computes(text string) {
	c.object.readsNode = c.object.readsNode || strings.Contains(text, "@node.")
}

func (c *compiler) nodeSelector(spec *metav1.LabelSelector) {
	if spec == nil {
		return
	}
	c.object.readsNode = true
	selector, err := metav1.LabelSelectorAsSelector(spec)
	if err != nil {
		c.object.selectorFault = c.fail("spec.nodeSelector", err)
	} else if !selector.Empty() {
		c.object.selector = selector
	}
}

func (c *compiler) compileRule() {
	r, spec, path := c.rule, c.rule.Spec, c.rule.Path()
	r.all = c.terms(path+".matchFeatures", spec.MatchFeatures)
	for i, branch := range spec.MatchAny {
		r.any = append(r.any, c.terms(fmt.Sprintf("%s.matchAny[%d].matchFeatures", path, i), branch.MatchFeatures))
	}
	if spec.When != "" {
		r.when = c.expression(path+".when", spec.When, WantBool)
	}
	if spec.For != "" {
		var err error
		if r.delay, err = time.ParseDuration(spec.For); err != nil || r.delay < 0 {
			r.fault = c.fail(path+".for", fmt.Errorf("%q is not a duration such as 90s, 5m or 1h30m", spec.For))
		}
	}
	r.labels = c.output(path+".label", spec.Labels, spec.LabelExpressions, spec.LabelsTemplate)
	r.annotations = c.output(path+".annotation", spec.Annotations, spec.AnnotationExpressions, "")
	r.resources = c.output(path+".extendedResource", spec.ExtendedResources, spec.ExtendedResourceExpressions, "")
	r.vars = c.output(path+".var", spec.Vars, spec.VarExpressions, spec.VarsTemplate)
	c.references(path+".labels", spec.Labels)
	c.references(path+".extendedResources", spec.ExtendedResources)
	c.compileConditions(path)
	if r.hasTemplate() {
		for _, t := range r.terms() {
			if t.feature != Matched && !slices.Contains(r.templated, t.feature) {
				r.templated = append(r.templated, t.feature)
			}
		}
	}
}

func (c *compiler) references(path string, values map[string]string) {
	for _, key := range sortedKeys(values) {
		if name, _, ok := Reference(values[key]); ok {
			c.reads(KeyPath(path, key), name)
		} else if strings.HasPrefix(values[key], "@") {
			c.fail(KeyPath(path, key), fmt.Errorf("%q is not of the form @domain.feature.element", values[key]))
		}
	}
}

func (c *compiler) compileConditions(path string) {
	r := c.rule
	for i, condition := range r.Spec.Conditions {
		at := fmt.Sprintf("%s.conditions[%d]", path, i)
		condition.Status = cmp.Or(condition.Status, corev1.ConditionTrue)
		condition.Reason = cmp.Or(condition.Reason, "RuleMatched")
		if condition.Status != corev1.ConditionTrue && condition.Status != corev1.ConditionFalse {
			r.fault = cmp.Or(r.fault, c.fail(at+".status", errors.New(`must be "True" or "False"`)))
		}
		if condition.MessageExpression != "" {
			if r.messages == nil {
				r.messages = make([]*expression, len(r.Spec.Conditions))
			}
			r.messages[i] = c.expression(at+".messageExpression", condition.MessageExpression, WantText)
			condition.MessageExpression = ""
		}
		r.conditions = append(r.conditions, condition)
	}
}
