package decide

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"strings"

	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
)

// Sources are ranked in the order in which they speak, and the highest wins. These ranks are set apart.
const (
	// rankAllClear is a condition's status where its rule does not match. Any other word beats it.
	rankAllClear = -1
	// rankUnplaced is a source that cannot be told, and whose place is not known either.
	rankUnplaced = math.MaxInt - 1
	// rankAlarm is a condition whose rule matches. No other rule's doubt hides a problem.
	rankAlarm = math.MaxInt
)

// offer is the winning word on a key.
type offer struct {
	key    nodeplan.Key
	value  nodeplan.Value
	source ledger.Source
	rank   int
	// beaten are the other sources that give the key.
	beaten []ledger.Source
	// void is set if the winner's value cannot be written. The key does not fall back to another source.
	void bool
	// forbidden is set if the policy does not allow the key, which then counts as not offered.
	forbidden bool
}

// offers has the keys in the order in which they first came.
type offers struct {
	list  []offer
	index map[nodeplan.Key]int
}

func newOffers(room int) offers {
	return offers{make([]offer, 0, room), make(map[nodeplan.Key]int, room)}
}

// likelyKeys spares growing the offers: a node keeps about the keys that it has, and about half of all rules match.
func (p *pass) likelyKeys() int {
	if owned := len(p.before.Owned); owned > 0 {
		return owned + 4
	}
	keys := len(p.in.Rules.sources) / 2
	for _, o := range p.reports.speaking {
		keys += o.Labels.Len()
	}
	return keys
}

// on returns nil for a key that is not offered.
func (s *offers) on(key nodeplan.Key) *offer {
	if i, ok := s.index[key]; ok && !s.list[i].forbidden {
		return &s.list[i]
	}
	return nil
}

func (s *offers) all() iter.Seq[*offer] {
	return func(yield func(*offer) bool) {
		for i := range s.list {
			if o := &s.list[i]; !o.forbidden && !yield(o) {
				return
			}
		}
	}
}

func (p *pass) offer(key nodeplan.Key, value nodeplan.Value, source ledger.Source, rank int) {
	next := offer{key: key, value: value, source: source, rank: rank}
	switch old := p.offers.on(key); {
	case old == nil:
		p.offers.index[key] = len(p.offers.list)
		p.offers.list = append(p.offers.list, next)
	case old.rank > rank:
		old.beaten = append(old.beaten, source)
	default:
		next.beaten = append(old.beaten, old.source)
		*old = next
	}
}

// qualified yields the keys of one map. If it has a name both bare and with the default domain, the latter wins.
func (p *pass) qualified(kind nodeplan.Kind, all iter.Seq2[string, string], has func(string) bool, yield func(key nodeplan.Key, written, value string)) {
	for written, value := range all {
		if name := p.policy.Qualify(written); name == written || !has(name) {
			yield(nodeplan.Key{Kind: kind, Name: name}, written, value)
		}
	}
}

func (p *pass) eachInMap(kind nodeplan.Kind, m map[string]string, yield func(nodeplan.Key, string)) {
	if len(m) > 0 {
		has := func(name string) bool { _, ok := m[name]; return ok }
		p.qualified(kind, maps.All(m), has, func(key nodeplan.Key, _, value string) { yield(key, value) })
	}
}

func (p *pass) offerReports() {
	for rank, o := range p.reports.speaking {
		denied := p.policy.Config.Restrictions.DenyNodeFeatureLabels && (o.Namespace != p.policy.Namespace || o.Name != p.in.Node.Name)
		has := func(name string) bool { _, ok := o.Labels.Get(name); return ok }
		p.qualified(nodeplan.Label, o.Labels.All(), has, func(key nodeplan.Key, written, value string) {
			if source := p.labelSource(o, written); denied {
				p.skip(key, source, fmt.Errorf("%w by restrictions.denyNodeFeatureLabels", policy.ErrFiltered))
			} else {
				p.offer(key, nodeplan.Value{Text: value}, source, rank)
			}
		})
	}
}

func (p *pass) labelSource(o *report.Object, written string) ledger.Source {
	if o != p.reports.own {
		return vendorSource(o)
	}
	if origin, ok := o.Origins.Get(written); ok {
		return ledger.FromAgent.Source(origin)
	}
	return ledger.Builtin
}

// settleValues resolves each winner's @ value and checks it. A key whose value is bad or unknown keeps its last good one.
func (p *pass) settleValues() {
	for o := range p.offers.all() {
		key := o.key
		if err := p.policy.Allows(key); err != nil {
			p.skip(key, o.source, err)
			o.forbidden = true
			continue
		}
		if (key.Kind == nodeplan.Label || key.Kind == nodeplan.Resource) && strings.HasPrefix(o.value.Text, "@") {
			resolved, found, unknown := p.out.Result.Resolve(o.value.Text)
			switch {
			case unknown != nil:
				p.void(o, Note{Reason: unknown.Text, Fault: unknown.Error})
				continue
			case !found:
				p.skip(key, o.source, fmt.Errorf("%w because the node has no %s", policy.ErrFiltered, o.value.Text))
				o.void = true
				continue
			}
			o.value.Text = resolved
		}
		// What is on the Node has passed the API server's checks, which spares the regexps in a steady state.
		if key.Kind == nodeplan.Label && p.carries(key, o.value) {
			continue
		}
		if err := errors.Join(p.policy.CheckName(key), policy.CheckValue(key, o.value.Text)); err != nil {
			p.void(o, Note{Reason: strings.ReplaceAll(err.Error(), "\n", "; "), Fault: true})
		}
	}
}

func (p *pass) void(o *offer, note Note) {
	key := o.key
	note.Key, note.Source = key, o.source
	p.out.Skipped = append(p.out.Skipped, note)
	o.void = true
	p.doubts.values = with(p.doubts.values, key, doubt{source: o.source, rank: rankAlarm, reason: fmt.Sprintf("%s: %s: %s", o.source.Describe(), key, note.Reason)})
}

func (p *pass) skip(key nodeplan.Key, source ledger.Source, why error) {
	p.out.Skipped = append(p.out.Skipped, Note{Key: key, Source: source, Reason: why.Error(), Fault: !errors.Is(why, policy.ErrFiltered)})
}

// carries reports whether the Node has that value already.
func (p *pass) carries(key nodeplan.Key, value nodeplan.Value) bool {
	found, ok := nodeplan.Read(p.in.Node, key)
	return ok && key.Kind.Same(nodeplan.Value{Text: found.Text}, nodeplan.Value{Text: value.Text})
}

func (p *pass) owns(key nodeplan.Key) bool {
	_, ok := p.out.Desired.Owned[key]
	return ok
}
