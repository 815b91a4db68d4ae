package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/printable"
	"earmark.dev/earmark/internal/words"
)

// finish settles the start-up gate, and what the ledger will say.
func (p *pass) finish() {
	if !p.passGate() {
		p.out.Desired = nodeplan.Desired{}
		return
	}
	p.letGoOfShared()
	if len(p.out.Held) > 0 || p.out.Silent {
		if p.out.HeldSince = p.before.HeldSince; p.out.HeldSince.IsZero() {
			p.out.HeldSince, p.out.NewHold = p.in.Now.Truncate(time.Second), true
		}
		p.memory.HeldSince = p.out.HeldSince
	}
	if len(p.memory.Vendors) > 0 {
		p.useCRD(ledger.FromNodeFeature)
	}
	slices.Sort(p.memory.Applied)
	p.memory.Applied = slices.Compact(p.memory.Applied)
	for _, source := range p.memory.Applied {
		origin, _ := source.Split()
		p.useCRD(origin)
	}
	p.out.Desired.Ledger = p.entries
}

// passGate lifts the start-up taint with a node's first whole labelling. It returns false if nothing may be written before.
func (p *pass) passGate() bool {
	var gates []nodeplan.Key
	for _, t := range p.in.Node.Spec.Taints {
		if t.Key == earmark.UndiscoveredTaint {
			gates = append(gates, nodeplan.TaintKey(t))
		}
	}
	withheld := slices.ContainsFunc(p.out.Skipped, func(n Note) bool { return n.Reason == WaitsForToleration })
	if p.out.Reporting && !withheld && p.in.Rules.CRDs[ledger.FromFeatureRule].Missing == "" && (len(gates) == 0 || !p.awaitsTaint()) {
		p.out.Desired.Drop = gates
		return true
	}
	return len(gates) == 0 || len(p.before.Owned) > 0
}

// awaitsTaint reports whether a new node may yet get a taint from a feature that could not be read.
func (p *pass) awaitsTaint() bool {
	end := slices.MaxFunc([]time.Time{p.reports.own.Created, p.in.Node.CreationTimestamp.Time}, time.Time.Compare).Add(gateGrace)
	unread := func(d ruleDoubt) bool { return !d.outcome.Cause.Error && len(d.outcome.Rule.Spec.Taints) > 0 }
	if !p.policy.Config.EnableTaints || !p.in.Now.Before(end) || !slices.ContainsFunc(p.doubts.rules, unread) {
		return false
	}
	p.wakeAt(end)
	return true
}

// useCRD records which CRD the sources of an origin came from. While they are awaited, that is still the old one.
func (p *pass) useCRD(origin ledger.Origin) {
	crd := p.in.FeatureCRD
	if origin.IsRule() {
		crd = p.in.Rules.CRDs[origin]
	}
	if was, recorded := p.before.CRDs[origin]; crd.Missing == "" && !p.doubts.awaited[origin] && !crd.Created.IsZero() {
		p.memory.CRDs = with(p.memory.CRDs, origin, crd.Created.Unix())
	} else if recorded {
		p.memory.CRDs = with(p.memory.CRDs, origin, was)
	}
}

func (p *pass) entries(owned nodeplan.Ownership) []nodeplan.Entry {
	l := ledger.Ledger{Owned: owned, Sources: make(map[nodeplan.Key][]ledger.Source, len(p.out.Sources))}
	for key := range owned {
		sources := p.out.Sources[key]
		// A status key that is on its way out has no source but its last.
		if sources == nil && key.Kind != nodeplan.Label {
			sources = p.before.Sources[key]
		}
		if sources == nil {
			continue
		}
		if l.Sources[key] = sources; len(sources) > 1 {
			l.Sources[key] = slices.Compact(slices.Sorted(slices.Values(sources)))
		}
		for _, source := range sources {
			if origin, _ := source.Split(); origin.IsRule() {
				p.useCRD(origin)
			}
		}
	}
	var taints []nodeplan.Key
	for o := range p.offers.all() {
		if o.key.Kind == nodeplan.Taint {
			taints = append(taints, o.key)
		}
	}
	render := func(keep func(time.Time) bool) []nodeplan.Entry {
		l.Memory = p.memory
		l.Disrupted, l.Stripped = stamps(p.before.Disrupted, p.memory.Disrupted, keep), stamps(p.before.Stripped, p.memory.Stripped, keep)
		return p.names.Entries(l, taints, p.heldText())
	}

	// Stamps that have run out are not worth a write of their own.
	entries := render(func(time.Time) bool { return true })
	changed := slices.ContainsFunc(entries, func(e nodeplan.Entry) bool { return e.Text != p.in.Node.Annotations[e.Name] })
	if changed && len(p.before.Disrupted)+len(p.before.Stripped) > 0 {
		return render(func(at time.Time) bool { return p.in.Now.Sub(at) < brake.Window })
	}
	return entries
}

func stamps(old, fresh map[ledger.Source]time.Time, keep func(time.Time) bool) map[ledger.Source]time.Time {
	all := maps.Clone(fresh)
	for source, at := range old {
		if _, renewed := fresh[source]; !renewed && keep(at) {
			all = with(all, source, at)
		}
	}
	return all
}

// heldText is the annotation for people.
func (p *pass) heldText() string {
	const mostReasons, longestReason = 3, 300
	if p.out.HeldSince.IsZero() {
		return ""
	}
	counts := map[string]int{}
	for _, n := range p.out.Held {
		counts[n.Reason]++
	}
	var parts []string
	if p.out.Silent {
		parts = append(parts, "the agent's pod has stopped, so all keys follow its last report")
	}
	reasons := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	rest := len(p.out.Held)
	for _, reason := range reasons[:min(len(reasons), mostReasons)] {
		parts = append(parts, fmt.Sprintf("%s: %.*s", words.Count(counts[reason], "key"), longestReason, printable.Line(reason)))
		rest -= counts[reason]
	}
	if rest > 0 {
		parts = append(parts, words.Count(rest, "key")+" for other reasons")
	}
	return fmt.Sprintf("since %s; %s", p.out.HeldSince.Format(time.RFC3339), strings.Join(parts, "; "))
}
