package rule

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
)

// Check is one thing that a rule asks of a node: a match expression, a bare feature, `when` or the nodeSelector.
// Among instances, the expressions of a term are all checked on the one that comes closest to matching.
type Check struct {
	Path string `json:"path"`
	// Branch is the index in matchAny, or -1 outside it.
	Branch int `json:"branch"`
	// Feature is empty for `when`.
	Feature string `json:"feature,omitempty"`
	// Element is set only for matchExpressions.
	Element string `json:"element,omitempty"`
	// ByName marks a matchName.
	ByName bool `json:"byName,omitempty"`
	// Expression is set for matchExpressions and matchName.
	Expression *nfd.MatchExpression `json:"-"`
	// Wanted and Found are for people to read.
	Wanted string `json:"wanted"`
	Found  string `json:"found"`
	// Verdict is Match, NoMatch or Unknown.
	Verdict Verdict `json:"verdict"`
}

// Subject names what was checked, such as "pci.device vendor".
func (c Check) Subject() string {
	switch {
	case c.Feature == "":
		return "when"
	case c.ByName:
		return c.Feature + " names"
	}
	return strings.TrimSpace(c.Feature + " " + c.Element)
}

func (c Check) String() string {
	return fmt.Sprintf("%s: wanted %s, found %s", c.Subject(), c.Wanted, c.Found)
}

// Failed returns the checks of the trace that kept the rule from matching, or from being told.
func (o Outcome) Failed() []Check {
	worst := map[int]Verdict{} // by branch, and only of those that do not match
	for _, c := range o.Trace {
		if v, seen := worst[c.Branch]; c.Verdict != Match && (!seen || v == Unknown) {
			worst[c.Branch] = c.Verdict
		}
	}
	allMiss := true
	for i := range o.Rule.any {
		v, failed := worst[i]
		allMiss = allMiss && failed && v == NoMatch
	}
	return slices.DeleteFunc(slices.Clone(o.Trace), func(c Check) bool {
		switch o.Verdict {
		case NotSelected:
			return c.Path != selectorPath
		case NoMatch:
			return c.Verdict != NoMatch || c.Branch >= 0 && !allMiss
		case Unknown:
			return c.Verdict != Unknown || worst[c.Branch] != Unknown
		}
		return true
	})
}

const selectorPath = "spec.nodeSelector"

func (e *evaluation) trace(r *Rule, selected truth) []Check {
	var checks []Check
	if o := r.Object; o.selector != nil || o.selectorFault != nil {
		checks = append(checks, e.traceSelector(o, selected))
	}
	for _, t := range r.all {
		checks = append(checks, e.traceTerm(t, -1)...)
	}
	for i, terms := range r.any {
		for _, t := range terms {
			checks = append(checks, e.traceTerm(t, i)...)
		}
	}
	if r.when != nil {
		result := e.compute(r.when)
		c := Check{Path: r.when.path, Branch: -1, Wanted: strings.Join(strings.Fields(r.when.text), " ")}
		checks = append(checks, c.with(result.truth(), result.value))
	}
	return checks
}

func (c Check) with(result truth, found string) Check {
	if c.Verdict, c.Found = result.verdict(), found; c.Verdict == Unknown {
		c.Found = "no answer (" + strings.TrimPrefix(result.cause.Text, c.Path+": ") + ")"
	}
	return c
}

func (e *evaluation) traceSelector(o *Object, selected truth) Check {
	c := Check{Path: selectorPath, Branch: -1, Feature: NodeLabels, Wanted: "a valid selector"}
	if o.selector == nil {
		return c.with(selected, "")
	}
	c.Wanted = o.selector.String()
	set, _ := e.in.Features.Lookup(NodeLabels)
	requirements, _ := o.selector.Requirements()
	var found []string
	for _, r := range requirements {
		if value, ok := set.Attributes().Get(r.Key()); ok {
			found = append(found, r.Key()+"="+value)
		} else {
			found = append(found, "no "+r.Key())
		}
	}
	return c.with(selected, strings.Join(slices.Compact(found), ", "))
}

// prober answers for one test, with what it found.
type prober func(*test) (truth, string)

func (e *evaluation) traceTerm(t *term, branch int) []Check {
	byValue, byName := e.probers(t)
	var checks []Check
	add := func(x *test, probe prober) {
		c := Check{Path: x.path, Branch: branch, Feature: t.feature, Element: x.element, ByName: x == t.byName, Expression: &x.spec, Wanted: x.wanted()}
		checks = append(checks, c.with(probe(x)))
	}
	for _, x := range t.tests {
		add(x, byValue)
	}
	if t.byName != nil {
		add(t.byName, byName)
	}
	if len(checks) == 0 {
		result, found := e.matchTerm(t), "it"
		if !result.yes {
			found = "none"
		}
		checks = append(checks, Check{Path: t.path, Branch: branch, Feature: t.feature, Wanted: "the feature"}.with(result, found))
	}
	return checks
}

func (e *evaluation) probers(t *term) (byValue, byName prober) {
	always := func(result truth, found string) prober { return func(*test) (truth, string) { return result, found } }
	names := func(match func(*capture) truth) prober {
		return func(*test) (truth, string) {
			var hits capture
			result := match(&hits)
			return result, fmt.Sprintf("%d that match", len(hits.elements))
		}
	}
	set, why := e.in.Features.Lookup(t.feature)
	if b := e.backrefs; t.feature == Matched && b.exists() {
		return func(x *test) (truth, string) {
			entry := b.lookup(x.element)
			return x.onEntry(entry), describe(entry.value, entry.present)
		}, names(func(c *capture) truth { return b.matchNames(t.byName, c) })
	} else if t.feature == Matched {
		byValue = always(known(false), "no earlier rule")
	} else if why != "" {
		byValue = always(truth{cause: unreadable(t.feature, why)}, "")
	} else if set == nil {
		byValue = always(known(false), "no such feature")
	} else {
		return t.closest(set), names(func(c *capture) truth { return t.matchNames(set, c) })
	}
	return byValue, byValue
}

// closest picks, of the set's own elements and each instance, whichever comes closest to meeting the term.
func (t *term) closest(set *feature.Set) prober {
	var candidates []prober
	if set.Is(feature.KindFlags | feature.KindAttributes) {
		candidates = append(candidates, func(x *test) (truth, string) {
			value, present := set.Attributes().Get(x.element)
			if !present && set.HasFlag(x.element) {
				return x.onElements(set), "a flag, which has no value"
			}
			return x.onElements(set), describe(value, present)
		})
	}
	for _, instance := range set.Instances() {
		candidates = append(candidates, func(x *test) (truth, string) {
			value, present := instance.Get(x.element)
			result, found := x.onValue(value, present), describe(value, present)
			if n := len(set.Instances()); n > 1 && result.no() {
				found += fmt.Sprintf(" on the closest of %d instances", n)
			}
			return result, found
		})
	}
	if len(candidates) == 0 {
		return func(*test) (truth, string) { return known(false), "no instances" }
	}
	distance := func(probe prober) (d int) {
		for _, x := range t.tests {
			if result, _ := probe(x); result.no() {
				d += len(t.tests) + 1 // one miss is further off than any number of unknowns
			} else if !result.yes {
				d++
			}
		}
		return d
	}
	return slices.MinFunc(candidates, func(a, b prober) int { return distance(a) - distance(b) })
}

func describe(value string, present bool) string {
	if !present {
		return "nothing"
	}
	return strconv.Quote(value)
}
