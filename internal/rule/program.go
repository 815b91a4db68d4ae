package rule

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"earmark.dev/earmark/internal/feature"
)

// Program is objects in the order in which they run. It is safe for concurrent use.
type Program struct {
	objects []*Object
	rules   []*Rule
	// first is the index in rules of each object's first.
	first map[*Object]int
	// writers lists, for each key that some rule is known to give, the rules that could put it in rule.matched.
	writers map[string][]int
	// openWriters are the rules whose templates could give other keys.
	openWriters []int
	// named has, for each matchName on rule.matched, the keys of writers that it does not refuse.
	named map[*test]func() []string
}

// NewProgram orders the objects by name, then by kind.
func NewProgram(objects ...*Object) *Program {
	p := &Program{objects: slices.Clone(objects), first: map[*Object]int{}, writers: map[string][]int{}, named: map[*test]func() []string{}}
	slices.SortStableFunc(p.objects, func(a, b *Object) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	for _, o := range p.objects {
		p.first[o], p.rules = len(p.rules), append(p.rules, o.Rules...)
	}
	for i, r := range p.rules {
		for _, key := range slices.Concat(r.labels.keys, r.vars.keys) {
			p.writers[key] = append(p.writers[key], i)
		}
		if r.labels.open() || r.vars.open() {
			p.openWriters = append(p.openWriters, i)
		}
		for _, t := range r.terms() {
			if t.feature == Matched && t.byName != nil {
				p.named[t.byName] = sync.OnceValue(func() []string { return slices.DeleteFunc(slices.Collect(maps.Keys(p.writers)), t.byName.refuses) })
			}
		}
	}
	for key, writers := range p.writers {
		for _, i := range p.openWriters {
			if p.rules[i].CouldGive(key) {
				writers = append(writers, i)
			}
		}
		slices.Sort(writers)
		p.writers[key] = slices.Compact(writers)
	}
	return p
}

func (p *Program) writersOf(key string) []int {
	if writers, ok := p.writers[key]; ok {
		return writers
	}
	return p.openWriters
}

// Givers returns the other rules that could give a key of the reader's rule.matched, were it not for their order.
func (p *Program) Givers(reader *Rule, key string) (earlier, later []*Rule) {
	at := p.first[reader.Object] + reader.Index
	for _, i := range p.writersOf(key) {
		switch r := p.rules[i]; {
		case r.Object.group() != reader.Object.group() || !r.CouldGive(key):
		case i < at:
			earlier = append(earlier, r)
		case i > at:
			later = append(later, r)
		}
	}
	return earlier, later
}

// Objects returns the objects in the order in which they run. The caller must not change the slice.
func (p *Program) Objects() []*Object { return p.objects }

// ReadsNode reports whether any rule has a nodeSelector or reads node.label, node.annotation or node.info.
func (p *Program) ReadsNode() bool {
	return slices.ContainsFunc(p.objects, func(o *Object) bool { return o.readsNode })
}

// Input is one node at one moment.
type Input struct {
	Features feature.View
	Now      time.Time
	// MatchedSince tells when a rule with `for` began to match. Without an answer, it begins Now. It may be nil.
	MatchedSince func(*Rule) (time.Time, bool)
	// Trace asks for Outcome.Trace, which is slow.
	Trace bool
}

type evaluation struct {
	in         Input
	backrefs   backrefs
	identities identities
}

// Evaluate runs every rule.
func (p *Program) Evaluate(in Input) Result {
	outcomes := make([]Outcome, len(p.rules))
	e, lost := evaluation{in: in}, lostRules(in.Features)
	i := 0
	for _, object := range p.objects {
		selected := e.selects(object)
		for _, r := range object.Rules {
			e.backrefs = backrefs{program: p, earlier: outcomes[:i], group: object.group(), lost: lost}
			e.decide(r, selected, &outcomes[i])
			if in.Trace {
				outcomes[i].Trace = e.trace(r, selected)
			}
			i++
		}
	}
	return Result{Outcomes: outcomes, program: p, features: in.Features}
}

func (e *evaluation) decide(r *Rule, selected truth, o *Outcome) {
	o.Rule = r
	if selected.no() {
		o.Verdict = NotSelected
		return
	}
	// While the selector is unknown even a miss is not definite, for NoMatch sets conditions and NotSelected does not.
	result := selected
	if selected.yes || len(r.conditions) == 0 {
		result = result.and(e.matchRule(r))
	}
	if result.yes && (result.cause == nil || !r.hasTemplate()) {
		result.cause = e.give(r, o)
	}
	switch {
	case result.cause != nil:
		*o = Outcome{Rule: r, Verdict: Unknown, Cause: result.cause}
	case result.yes:
		o.Verdict = Match
		e.delay(r, o)
	}
}

func (e *evaluation) delay(r *Rule, o *Outcome) {
	if r.delay == 0 {
		return
	}
	o.Since = e.in.Now
	if e.in.MatchedSince != nil {
		if since, ok := e.in.MatchedSince(r); ok {
			o.Since = since
		}
	}
	if o.Due = o.Since.Add(r.delay); e.in.Now.Before(o.Due) {
		o.Verdict = Pending
	}
}

func (e *evaluation) matchRule(r *Rule) truth {
	result := e.matchAll(r.all)
	if len(r.any) > 0 && !result.no() {
		var branches truth
		for _, terms := range r.any {
			if branches = branches.or(e.matchAll(terms)); branches.yes && !r.hasTemplate() {
				break
			}
		}
		result = result.and(branches)
	}
	if r.when != nil && !result.no() {
		result = result.and(e.compute(r.when).truth())
	}
	return result
}

func (e *evaluation) matchAll(terms []*term) truth {
	result := known(true)
	for _, t := range terms {
		if result = result.and(e.matchTerm(t)); result.no() {
			break
		}
	}
	return result
}

func (e *evaluation) matchTerm(t *term) truth {
	if t.feature == Matched {
		return e.backrefs.match(t, nil)
	}
	set, why := e.in.Features.Lookup(t.feature)
	switch {
	case why != "":
		return truth{cause: unreadable(t.feature, why)}
	case set == nil:
		return known(false)
	case !t.scans(set):
		return t.match(set, nil)
	}
	id := e.identities.of(set)
	result, ok := t.memo.get(id)
	if !ok {
		result = t.match(set, nil)
		t.memo.put(id, result)
	}
	return result
}

func (e *evaluation) selects(o *Object) truth {
	if o.selector == nil {
		return truth{yes: o.selectorFault == nil, cause: o.selectorFault}
	}
	set, why := e.in.Features.Lookup(NodeLabels)
	if why != "" {
		return truth{cause: unreadable(NodeLabels, why)}
	}
	return known(o.selector.Matches(nodeLabels{set}))
}

// nodeLabels lets a label selector read a set.
type nodeLabels struct{ set *feature.Set }

func (l nodeLabels) Lookup(key string) (string, bool) { return l.set.Attributes().Get(key) }
func (l nodeLabels) Get(key string) string            { return l.set.Attributes().Value(key) }
func (l nodeLabels) Has(key string) bool {
	_, ok := l.Lookup(key)
	return ok
}
