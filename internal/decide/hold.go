package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule"
)

// doubt is a source that could not tell.
type doubt struct {
	source ledger.Source
	rank   int
	reason string
}

type ruleDoubt struct {
	doubt
	outcome *rule.Outcome
}

type doubts struct {
	rules []ruleDoubt
	// values are the keys whose winning value is bad or unknown.
	values map[nodeplan.Key]doubt
	// highest is the doubt that could override the most. Its reason is "" after a pass with no unknowns.
	highest doubt
	// awaited are the kinds whose objects may yet return after their CRD was created again.
	awaited map[ledger.Origin]bool
}

func (d *doubts) note(next doubt) {
	if d.highest.reason == "" || next.rank > d.highest.rank {
		d.highest = next
	}
}

// holdDoubted keeps each owned key that a source in doubt may still give, unless a source that outranks it has spoken.
func (p *pass) holdDoubted() {
	p.weighDoubts()
	if p.doubts.highest.reason == "" && len(p.doubts.values) == 0 {
		return
	}
	for _, key := range slices.SortedFunc(maps.Keys(p.out.Desired.Owned), nodeplan.Key.Compare) {
		if _, present := nodeplan.Read(p.in.Node, key); !present || p.policy.Allows(key) != nil {
			continue
		}
		found := p.doubtsOn(key)
		if len(found) == 0 {
			continue
		}
		o := p.offers.on(key)
		agrees := o != nil && !o.void && p.carries(key, o.value)
		if agrees {
			// A source that gives the very value has been seen, so the key is NFD's no longer.
			found = slices.DeleteFunc(found, func(d doubt) bool { return d.source == ledger.Adopted })
		}
		for _, d := range found {
			p.out.Sources[key] = append(p.out.Sources[key], d.source)
		}
		if agrees {
			continue
		}
		top := slices.MaxFunc(found, func(a, b doubt) int { return cmp.Compare(a.rank, b.rank) })
		if _, bad := p.doubts.values[key]; bad || o == nil || top.rank > o.rank {
			p.hold(key, top.source, top.reason)
		}
	}
}

func (p *pass) hold(key nodeplan.Key, source ledger.Source, reason string) {
	p.out.Held = append(p.out.Held, Note{Key: key, Source: source, Reason: reason})
	p.out.Desired.Keep = append(p.out.Desired.Keep, key)
	if o := p.offers.on(key); o != nil {
		o.void = true
	}
}

func (p *pass) weighDoubts() {
	r := &p.reports
	if r.own == nil {
		p.doubts.note(doubt{reason: r.lost})
	} else if len(r.own.Unreadable) > 0 {
		p.doubts.note(doubt{reason: r.own.Unreadable[0].Reason})
	}
	for _, source := range slices.Sorted(maps.Keys(r.vendors)) {
		p.doubts.note(doubt{rank: len(r.speaking), reason: r.vendors[source]})
	}
	for _, d := range p.doubts.rules {
		p.doubts.note(d.doubt)
	}
	p.awaitNFDsObjects()
	// On a node that has never reported, no output can have come from its own features.
	// Waiting for them would keep a deleted vendor's outputs for ever.
	faulty := slices.ContainsFunc(p.doubts.rules, func(d ruleDoubt) bool { return d.outcome.Cause.Error })
	if r.own == nil && !p.before.Reported && !faulty && len(r.view.Unknown)+len(r.vendors) == 0 {
		p.doubts.rules = nil
	}
}

// awaitNFDsObjects covers a move from NFD that took its CRDs, and so the rules behind the adopted keys, with it.
func (p *pass) awaitNFDsObjects() {
	for _, crd := range []CRD{p.in.FeatureCRD, p.in.Rules.CRDs[ledger.FromFeatureRule]} {
		end := crd.Created.UTC().Add(CRDGrace)
		if p.in.Node.CreationTimestamp.Time.Before(crd.Created) && p.in.Now.Before(end) && p.hasGiven(ledger.Adopted) {
			p.doubts.note(doubt{rank: rankUnplaced, reason: "NFD's CRDs are newer than this Node, and their objects have until " + end.Format(time.RFC3339) + " to return"})
			p.wakeAt(end)
		}
	}
}

// doubtsOn returns the doubts of the sources that have given key, and of the rules that name it.
func (p *pass) doubtsOn(key nodeplan.Key) []doubt {
	var found []doubt
	if d, ok := p.doubts.values[key]; ok {
		found = append(found, d)
	}
	recorded := p.before.SourcesOf(key)
	for _, d := range p.doubts.rules {
		if slices.Contains(recorded, d.source) || p.spells(d.outcome.Rule.Spec, key) {
			found = append(found, d.doubt)
		}
	}
	for _, source := range recorded {
		if d := p.doubtAbout(source, key); d.reason != "" {
			found = append(found, d)
		}
	}
	return found
}

// doubtAbout covers every source but a rule that is still there.
func (p *pass) doubtAbout(source ledger.Source, key nodeplan.Key) doubt {
	origin, rest := source.Split()
	switch {
	case origin == ledger.FromAgent:
		if source == ledger.Builtin {
			rest = strings.TrimPrefix(key.Name, policy.DefaultPrefix)
		}
		return doubt{source, 0, p.agentDoubt(rest)}
	case origin == ledger.FromNodeFeature:
		return doubt{source, len(p.reports.speaking), p.reports.vendors[source]}
	case !origin.IsRule():
		return doubt{source, p.doubts.highest.rank, p.doubts.highest.reason}
	case p.in.Rules.known[source]:
		return doubt{}
	}
	if why := p.wentWithCRD(source); why != "" {
		return doubt{source, rankUnplaced, why}
	}
	return p.renamed(source, key)
}

func (p *pass) agentDoubt(origin string) string {
	if p.reports.own == nil {
		return p.reports.lost
	}
	for _, u := range p.reports.own.Unreadable {
		if u.Covers(origin) {
			return u.Reason
		}
	}
	return ""
}

// wentWithCRD says why a rule's object is not taken as deleted although it is not there, or is "".
func (p *pass) wentWithCRD(source ledger.Source) string {
	origin, _ := source.Split()
	crd := p.in.Rules.CRDs[origin]
	if crd.Missing != "" {
		return crd.Missing
	}
	end, recreated := p.recreated(origin, crd)
	if _, exists := p.in.Rules.objects[source.Object()]; exists || !recreated {
		return ""
	}
	p.wakeAt(end)
	p.doubts.awaited = with(p.doubts.awaited, origin, true)
	return fmt.Sprintf("%s went with its CRD, and has until %s to return", source.Describe(), end.Format(time.RFC3339))
}

// renamed finds the rule that a vanished one may have become: one in the same object that cannot be told,
// whose template is broken or could give key, and that has given this Node nothing under its own name.
func (p *pass) renamed(source ledger.Source, key nodeplan.Key) doubt {
	for _, d := range p.doubts.rules {
		r := d.outcome.Rule
		if d.source.Object() == source.Object() && r.Spec.LabelsTemplate != "" && (d.outcome.Cause.Error || p.CouldGive(r, key)) && !p.hasGiven(d.source) {
			return d.doubt
		}
	}
	return doubt{}
}

func (p *pass) hasGiven(source ledger.Source) bool {
	for _, sources := range p.before.Sources {
		if slices.Contains(sources, source) {
			return true
		}
	}
	return false
}

// spells reports whether a rule has key among its outputs, templates aside.
func (p *pass) spells(spec earmark.Rule, key nodeplan.Key) bool {
	in := func(outputs ...map[string]string) bool {
		bare := strings.TrimPrefix(key.Name, policy.DefaultPrefix)
		return slices.ContainsFunc(outputs, func(m map[string]string) bool {
			_, asIs := m[key.Name]
			_, asBare := m[bare]
			return asIs && p.policy.Qualify(key.Name) == key.Name || asBare && p.policy.Qualify(bare) == key.Name
		})
	}
	switch key.Kind {
	case nodeplan.Label:
		return in(spec.Labels, spec.LabelExpressions)
	case nodeplan.Annotation:
		return in(spec.Annotations, spec.AnnotationExpressions)
	case nodeplan.Resource:
		return in(spec.ExtendedResources, spec.ExtendedResourceExpressions)
	case nodeplan.Taint:
		return slices.ContainsFunc(spec.Taints, func(t corev1.Taint) bool { return nodeplan.TaintKey(t) == key })
	}
	return slices.ContainsFunc(spec.Conditions, func(c earmark.Condition) bool { return c.Type == key.Name })
}
