package rule

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
)

// backrefs is rule.matched, read straight from the outcomes so far.
type backrefs struct {
	program *Program
	earlier []Outcome
	// group is the object whose rules are seen if the reader is in a NodeFeatureGroup, and otherwise nil.
	group *Object
	// lost is set if rules are missing from the program, which could have given any key that the others do not.
	lost *Cause
}

// lostRules reads the caller's word on that from the unknown features.
func lostRules(features feature.View) *Cause {
	if why, ok := features.Unknown[Matched]; ok {
		return unreadable(Matched, why)
	}
	return nil
}

// entry is one key of rule.matched: what the rules that could be told gave, and what later ones may have.
type entry struct {
	value   string
	present bool
	doubt   *doubt
}

type doubt struct {
	cause    *Cause
	values   []string
	anyValue bool
}

func (b backrefs) sees(r *Rule) bool { return r.Object.group() == b.group }

// exists is false for the first rule, which as in NFD finds no such feature at all.
func (b backrefs) exists() bool {
	return b.lost != nil || slices.ContainsFunc(b.earlier, func(o Outcome) bool { return b.sees(o.Rule) })
}

// past keeps those of some rules, in order, that have run.
func (b backrefs) past(rules []int) []int {
	n, _ := slices.BinarySearch(rules, len(b.earlier))
	return rules[:n]
}

func (b backrefs) lookup(key string) entry {
	var e entry
	for _, i := range slices.Backward(b.past(b.program.writersOf(key))) {
		if !b.sees(b.earlier[i].Rule) {
			continue
		}
		switch o := &b.earlier[i]; o.Verdict {
		case Unknown:
			e.cloud(o.Rule, key)
		case Match:
			if e.value, e.present = o.Vars[key]; !e.present {
				e.value, e.present = o.Labels[key]
			}
		}
		if e.present {
			break
		}
	}
	if b.lost != nil && !e.present {
		e.doubt = &doubt{cause: b.lost, anyValue: true}
	}
	if d := e.doubt; d != nil && e.present && !d.anyValue && !slices.ContainsFunc(d.values, func(v string) bool { return v != e.value }) {
		e.doubt = nil
	}
	return e
}

// cloud notes that r, which could not be told, may have given the key.
func (e *entry) cloud(r *Rule, key string) {
	value, fixed := r.vars.static[key]
	if !fixed && !r.vars.could(key) {
		if !r.labels.could(key) {
			return
		}
		value, fixed = r.labels.static[key]
	}
	if e.doubt == nil {
		e.doubt = &doubt{cause: r.clouds()}
	}
	if fixed {
		e.doubt.values = append(e.doubt.values, value)
	} else {
		e.doubt.anyValue = true
	}
}

func (r *Rule) clouds() *Cause {
	return &Cause{Text: fmt.Sprintf("%s depends on rule %q of %s %s, which could not be told", Matched, r.Name, r.Object.Kind, r.Object.Name)}
}

// onEntry is definite if the test gives one answer for all that the entry could be.
func (t *test) onEntry(e entry) truth {
	result := t.onValue(e.value, e.present)
	if e.doubt == nil {
		return result
	}
	others := e.doubt.values
	if e.doubt.anyValue {
		if !t.onPresence {
			return truth{cause: e.doubt.cause}
		}
		others = []string{""}
	}
	if slices.ContainsFunc(others, func(v string) bool { return t.onValue(v, true) != result }) {
		return truth{cause: e.doubt.cause}
	}
	if result.yes {
		result.cause = e.doubt.cause // a template would still see the value
	}
	return result
}

// keys adds, to some keys that rules spell out, those that templates have made up and that are not refused.
// It also returns the rules whose templates may have added others.
func (b backrefs) keys(spelt iter.Seq[string], refused func(string) bool) (keys []string, open []*Rule) {
	keys = slices.Collect(spelt)
	for _, i := range b.past(b.program.openWriters) {
		switch o := &b.earlier[i]; {
		case !b.sees(o.Rule):
		case o.Verdict == Match:
			start := len(keys)
			keys = slices.AppendSeq(slices.AppendSeq(keys, maps.Keys(o.Labels)), maps.Keys(o.Vars))
			keys = keys[:start+len(slices.DeleteFunc(keys[start:], refused))]
		case o.Verdict == Unknown:
			open = append(open, o.Rule)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), open
}

// match is term.match for rule.matched.
func (b backrefs) match(t *term, into *capture) truth {
	result := known(b.exists())
	for _, x := range t.tests {
		e := b.lookup(x.element)
		if result = result.and(x.onEntry(e)); result.no() {
			return result
		}
		into.attribute(x.element, e.value)
	}
	if t.byName != nil {
		result = result.and(b.matchNames(t.byName, into))
	}
	return result
}

func (b backrefs) matchNames(x *test, into *capture) truth {
	result := truth{cause: b.lost}
	keys, open := b.keys(slices.Values(b.program.named[x]()), x.refuses)
	for _, key := range keys {
		hit, e := x.onValue(key, true), b.lookup(key)
		if e.doubt != nil {
			hit = truth{yes: hit.yes && e.present, cause: e.doubt.cause}
		} else if !e.present {
			continue
		}
		if result = result.or(hit); hit.yes {
			into.attribute(key, e.value)
		}
	}
	for _, r := range open {
		if x.spec.Op != nfd.MatchIn || x.fault != nil || slices.ContainsFunc(x.spec.Value, r.CouldGive) {
			result = result.or(truth{cause: r.clouds()})
		}
	}
	return result
}

// read returns those keys for an expression, or all of them if keys is nil.
func (b backrefs) read(keys []string) (map[string]string, *Cause) {
	if keys == nil {
		if b.lost != nil {
			return nil, b.lost
		}
		var open []*Rule
		if keys, open = b.keys(maps.Keys(b.program.writers), func(string) bool { return false }); len(open) > 0 {
			return nil, open[0].clouds()
		}
	}
	values := make(map[string]string, len(keys))
	for _, key := range keys {
		e := b.lookup(key)
		if e.doubt != nil {
			return nil, e.doubt.cause
		}
		if e.present {
			values[key] = e.value
		}
	}
	return values, nil
}
