// Package ruletest makes random rules and nodes, from so few names and values that they often meet.
package ruletest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/rule"
)

// Random draws rules and nodes.
type Random struct {
	// IntN returns a number from 0 to n-1.
	IntN func(n int) int
	// Faults allows expressions that do not compile, and values that cannot be compared.
	Faults bool
	// Linked lets rules read rule.matched, and give the same keys as each other.
	Linked bool
}

func oneOf[T any](r Random, choices ...T) T { return choices[r.IntN(len(choices))] }

func (r Random) chance(oneIn int) bool { return r.IntN(oneIn) == oneIn-1 }

// Without Faults, n and m hold integers, and v a version.
func (r Random) element() string { return oneOf(r, "a", "b", "n", "m", "v") }

func (r Random) value(element string) string {
	if r.Faults && r.chance(6) {
		return oneOf(r, "x", "", "1.5", "5.14.0-427.el9.x86_64", "1.2.3.4")
	}
	switch element {
	case "n", "m":
		return oneOf(r, "0", "1", "2", "007", "10", "-3", "+2")
	case "v":
		return oneOf(r, "1", "1.2", "v1.2.0", "1.10.3", "2.0.0-rc1", "1.2.3+b", "01.02")
	}
	return oneOf(r, "true", "false", "x", "xy", "True", "2", "")
}

func (r Random) pairs() map[string]string {
	m := map[string]string{}
	for range r.IntN(8) {
		element := r.element()
		m[element] = r.value(element)
	}
	return m
}

// Features returns the features of a node.
func (r Random) Features() feature.Map {
	flags := func() *feature.Set { return feature.Flags(slices.Collect(maps.Keys(r.pairs()))...) }
	attributes := func() *feature.Set { return feature.Attributes(r.pairs()) }
	instances := func() *feature.Set {
		devices := make([]map[string]string, r.IntN(5))
		for i := range devices {
			devices[i] = r.pairs()
		}
		return feature.Instances(devices...)
	}
	m := feature.Map{}
	add := func(name string, oneIn int, set func() *feature.Set) {
		if !r.chance(oneIn) {
			m.Add(name, set())
		}
	}
	add("t.flag", 8, flags)
	add("t.attr", 8, attributes)
	add("t.inst", 8, instances)
	add("t.multi", 3, flags)
	add("t.multi", 3, attributes)
	add("t.multi", 2, instances)
	return m
}

func (r Random) expression(element string) *nfd.MatchExpression {
	x := &nfd.MatchExpression{}
	numeric := element == "n" || element == "m"
	switch choice := r.IntN(8); {
	case choice < 3 && (numeric || element == "v" || r.Faults && r.chance(4)):
		x.Op = oneOf(r, nfd.MatchGt, nfd.MatchGe, nfd.MatchLt, nfd.MatchLe, nfd.MatchGtLt, nfd.MatchGeLe)
		if x.Value = []string{oneOf(r, "-1", "0", "1"), oneOf(r, "2", "7", "10")}; element == "v" {
			x.Type, x.Value = nfd.TypeVersion, []string{oneOf(r, "1", "1.2", "v1.9"), oneOf(r, "1.2.3", "2", "1.10.3-a")}
		}
		if x.Op != nfd.MatchGtLt && x.Op != nfd.MatchGeLe {
			x.Value = []string{oneOf(r, x.Value...)}
		}
	case choice < 5:
		x.Op = oneOf(r, nfd.MatchExists, nfd.MatchExists, nfd.MatchDoesNotExist, nfd.MatchIsTrue, nfd.MatchIsFalse)
	case choice < 7:
		x.Op, x.Value = oneOf(r, nfd.MatchIn, nfd.MatchNotIn), []string{r.value(element), r.value(element), r.element()}
	default:
		x.Op, x.Value = nfd.MatchInRegexp, []string{oneOf(r, "^x", "e$", ".", "^[0-9]+$", "[an]"), oneOf(r, "y", "^$", "k1")}
	}
	if r.Faults && r.chance(12) {
		switch r.IntN(4) {
		case 0:
			x.Value = nil
		case 1:
			x.Value = append(x.Value, "(")
		case 2:
			slices.Reverse(x.Value)
		default:
			x.Type = "date"
		}
	}
	return x
}

func (r Random) sharedKey() string { return fmt.Sprint("k", r.IntN(12)) }

func (r Random) term() nfd.FeatureMatcherTerm {
	t := nfd.FeatureMatcherTerm{Feature: oneOf(r, "t.attr", "t.attr", "t.inst", "t.inst", "t.multi", "t.multi", "t.flag", "T.Attr")}
	element := r.element
	if r.Linked && r.chance(4) {
		t.Feature, element = rule.Matched, r.sharedKey
	} else if r.chance(30) {
		t.Feature = "t.absent"
	}
	if !r.chance(6) {
		set := nfd.MatchExpressionSet{}
		for range oneOf(r, 1, 1, 1, 2, 0) {
			name := element()
			set[name] = r.expression(name)
		}
		t.MatchExpressions = &set
	}
	if r.chance(5) {
		t.MatchName = r.expression("")
	}
	return t
}

func (r Random) terms(counts ...int) nfd.FeatureMatcher {
	var terms nfd.FeatureMatcher
	for range oneOf(r, counts...) {
		terms = append(terms, r.term())
	}
	return terms
}

// template shows all that it is given, as a hash, and some of it in plainer ways.
func (r Random) template(stem string) string {
	lines := []string{stem + `-all={{ toJson . | replace "null" "[]" | sha1sum }}`}
	if r.chance(2) {
		lines = append(lines, `{{ range $d, $fs := . }}{{ range $f, $es := $fs }}`, "  "+stem+`-{{ $d }}.{{ $f }}={{ len $es }}  `, `{{ end }}{{ end }}`)
	}
	if r.Linked && r.chance(3) {
		lines = append(lines, oneOf(r, r.sharedKey()+"=x", "k{{ len . }}=true"))
	}
	if r.Faults && r.chance(5) {
		lines = append(lines, oneOf(r, "no-equals-sign", "{{ .t.attr | len }", stem+"-n={{ len .t.inst }}"))
	}
	return strings.Join(lines, "\n")
}

// Rule returns a rule with the label name. Unless Linked, all its keys begin with name too.
func (r Random) Rule(name string) nfd.Rule {
	out := nfd.Rule{Name: name, Labels: map[string]string{name: "true"}, MatchFeatures: r.terms(1, 1, 1, 2, 0)}
	for range oneOf(r, 0, 0, 1, 2, 3) {
		out.MatchAny = append(out.MatchAny, nfd.MatchAnyElem{MatchFeatures: r.terms(1, 1, 1, 2)})
	}
	if r.chance(3) {
		out.LabelsTemplate = r.template(name)
	}
	if r.chance(5) {
		out.Labels[name+"-at"] = oneOf(r, "@t.attr.a", "@t.multi.b", "@t.inst.a", "@t.absent.a")
	}
	if r.chance(8) {
		out.Annotations = map[string]string{oneOf(r, "", "example.com/") + name: oneOf(r, "any text", "@t.attr.a", "")}
	}
	if r.chance(10) {
		out.ExtendedResources = map[string]string{oneOf(r, "", "example.com/") + name: oneOf(r, "0", "4", "2Gi", "@t.absent.n")}
	}
	if r.chance(10) {
		effect := oneOf(r, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule)
		out.Taints = []corev1.Taint{{Key: "example.com/" + name, Value: oneOf(r, "", "x"), Effect: effect}}
	}
	if r.Linked {
		r.link(&out)
	}
	return out
}

func (r Random) link(out *nfd.Rule) {
	if r.chance(5) {
		out.Labels[oneOf(r, "", "", "feature.node.kubernetes.io/")+r.sharedKey()] = r.value("a")
	}
	if r.chance(5) {
		out.Vars = map[string]string{r.sharedKey(): r.value("a")}
	}
	if r.chance(10) {
		out.VarsTemplate = r.template("var")
	}
	if r.chance(10) {
		out.Labels[out.Name+"-ref"] = "@rule.matched." + r.sharedKey()
	}
}
