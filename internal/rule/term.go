package rule

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
)

// term is one entry of matchFeatures.
type term struct {
	path    string
	written string // the feature's name as templates see it
	feature string
	// byValue says whether there are matchExpressions, for even an empty set of them needs an instance.
	byValue bool
	tests   []*test // sorted by element
	byName  *test
	memo    memo[identity, truth]
}

func (c *compiler) terms(path string, specs nfd.FeatureMatcher) []*term {
	terms := make([]*term, len(specs))
	for i, spec := range specs {
		t := &term{path: fmt.Sprintf("%s[%d]", path, i), written: spec.Feature, feature: strings.ToLower(spec.Feature)}
		c.reads(t.path+".feature", t.feature)
		if spec.MatchExpressions != nil {
			t.byValue = true
			for _, element := range slices.Sorted(maps.Keys(*spec.MatchExpressions)) {
				t.tests = append(t.tests, c.test(KeyPath(t.path+".matchExpressions", element), element, (*spec.MatchExpressions)[element]))
			}
		}
		if spec.MatchName != nil {
			t.byName = c.test(t.path+".matchName", "", spec.MatchName)
		}
		terms[i] = t
	}
	return terms
}

// capture collects the elements that matched, for templates. A nil capture collects nothing.
type capture struct{ elements []map[string]string }

func (c *capture) flag(name string) {
	if c != nil {
		c.elements = append(c.elements, map[string]string{"Name": name})
	}
}

func (c *capture) attribute(name, value string) {
	if c != nil {
		c.elements = append(c.elements, map[string]string{"Name": name, "Value": value})
	}
}

func (c *capture) instance(attributes feature.Pairs) {
	if c != nil {
		c.elements = append(c.elements, attributes.Map())
	}
}

func (c *capture) len() int {
	if c == nil {
		return 0
	}
	return len(c.elements)
}

// sortByName mingles the flags and attributes from start on.
func (c *capture) sortByName(start int) {
	if c != nil {
		slices.SortStableFunc(c.elements[start:], func(a, b map[string]string) int { return strings.Compare(a["Name"], b["Name"]) })
	}
}

// scans reports whether matching walks the set, which makes the result worth remembering.
func (t *term) scans(set *feature.Set) bool { return t.byName != nil || len(set.Instances()) > 2 }

// match evaluates the term on a feature that is present.
func (t *term) match(set *feature.Set, into *capture) truth {
	result := known(true)
	if t.byValue {
		result = t.matchElements(set)
		if result.yes && into != nil {
			t.captureElements(set, into)
		}
		for _, instance := range set.Instances() {
			hit := t.matchInstance(instance)
			if hit.yes {
				into.instance(instance)
			}
			result = result.or(hit)
		}
	}
	if t.byName != nil && !result.no() {
		result = result.and(t.matchNames(set, into))
	}
	return result
}

// matchElements evaluates the expressions on the flags and attributes.
func (t *term) matchElements(set *feature.Set) truth {
	result := known(set.Is(feature.KindFlags | feature.KindAttributes))
	for _, x := range t.tests {
		if result.no() {
			break
		}
		result = result.and(x.onElements(set))
	}
	return result
}

// onElements lets either a flag or an attribute meet the test, but DoesNotExist must hold in both.
func (t *test) onElements(set *feature.Set) truth {
	if !set.Is(feature.KindAttributes) {
		return t.onFlag(set.HasFlag(t.element))
	}
	value, present := set.Attributes().Get(t.element)
	if !present {
		return t.onFlag(set.HasFlag(t.element))
	}
	return t.onValue(value, true)
}

func (t *term) captureElements(set *feature.Set, into *capture) {
	for _, x := range t.tests {
		if set.Is(feature.KindFlags) && x.onFlag(set.HasFlag(x.element)).yes {
			into.flag(x.element)
		}
		if value, present := set.Attributes().Get(x.element); set.Is(feature.KindAttributes) && x.onValue(value, present).yes {
			into.attribute(x.element, value)
		}
	}
}

func (t *term) matchInstance(instance feature.Pairs) truth {
	result := known(true)
	for _, x := range t.tests {
		if result = result.and(x.onValue(instance.Get(x.element))); result.no() {
			break
		}
	}
	return result
}

func (t *term) matchNames(set *feature.Set, into *capture) truth {
	var result truth
	start := into.len()
	for name := range set.Flags() {
		hit := t.byName.onValue(name, true)
		if result = result.or(hit); hit.yes {
			into.flag(name)
		}
	}
	for name, value := range set.Attributes().All() {
		hit := t.byName.onValue(name, true)
		if result = result.or(hit); hit.yes {
			into.attribute(name, value)
		}
	}
	into.sortByName(start)
	for _, instance := range set.Instances() {
		var hit truth
		for name := range instance.All() {
			hit = hit.or(t.byName.onValue(name, true))
		}
		if result = result.or(hit.plain()); hit.yes {
			into.instance(instance)
		}
	}
	return result
}
