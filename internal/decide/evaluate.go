package decide

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/rule"
)

// ReasonAllClear is a condition's reason where its rule does not match.
const ReasonAllClear = "RuleNotMatched"

// evaluate runs the rules, and turns their outcomes into offers and doubts.
func (p *pass) evaluate() {
	rules := p.in.Rules
	if rules.Program.ReadsNode() {
		p.addNodeFacts()
	}
	for _, source := range p.before.Applied {
		if p.wentWithCRD(source) != "" {
			p.memory.Applied = append(p.memory.Applied, source)
		}
	}
	if why := p.lostRules(); why != "" {
		p.reports.cloud("rule.matched", why)
		p.doubts.note(doubt{rank: rankUnplaced, reason: why})
	}
	p.out.Features = p.reports.view
	p.out.Result = rules.Program.Evaluate(rule.Input{Features: p.reports.view, Now: p.in.Now, MatchedSince: p.matchedSince, Trace: p.in.Trace})

	for i := range p.out.Result.Outcomes {
		o, rank := &p.out.Result.Outcomes[i], len(p.reports.speaking)+i
		if o.Verdict == rule.NotSelected || o.Verdict == rule.NoMatch && len(o.Rule.Spec.Conditions) == 0 {
			continue
		}
		source := rules.Source(o.Rule)
		if o.Verdict == rule.Unknown {
			p.doubts.rules = append(p.doubts.rules, ruleDoubt{doubt{source, rank, fmt.Sprintf("%s: %s", source.Describe(), o.Cause.Text)}, o})
			if slices.Contains(p.before.Applied, source) {
				p.memory.Applied = append(p.memory.Applied, source)
			}
			continue
		}
		for _, c := range o.Rule.Spec.Conditions {
			p.offer(nodeplan.Key{Kind: nodeplan.Condition, Name: c.Type}, allClear(alarmStatus(c)), source, rankAllClear)
		}
		if o.Verdict != rule.NoMatch {
			p.offerOutcome(o, source, rank)
		}
	}
}

func (p *pass) offerOutcome(o *rule.Outcome, source ledger.Source, rank int) {
	if o.Verdict == rule.Pending {
		p.memory.MatchedSince = with(p.memory.MatchedSince, source, o.Since)
		p.wakeAt(o.Due)
	} else if !o.Due.IsZero() || len(o.Vars) > 0 {
		p.memory.Applied = append(p.memory.Applied, source)
	}
	give := func(key nodeplan.Key, value nodeplan.Value, rank int) {
		// A rule that waits takes nothing away that it would give, as when it was only renamed.
		if o.Verdict == rule.Match || p.owns(key) && p.carries(key, value) {
			p.offer(key, value, source, rank)
		} else if disruptive(key) && p.policy.Allows(key) == nil {
			p.out.Coming = addDemand(p.out.Coming, brake.Demand{Source: string(source)})
		}
	}
	giveText := func(key nodeplan.Key, text string) { give(key, nodeplan.Value{Text: text}, rank) }
	p.eachInMap(nodeplan.Label, o.Labels, giveText)
	p.eachInMap(nodeplan.Annotation, o.Annotations, giveText)
	p.eachInMap(nodeplan.Resource, o.Resources, giveText)
	for _, t := range o.Taints {
		giveText(nodeplan.TaintKey(t), t.Value)
	}
	for _, c := range o.Conditions {
		give(nodeplan.Key{Kind: nodeplan.Condition, Name: c.Type}, nodeplan.Value{Text: alarmStatus(c), Reason: c.Reason, Message: c.Message}, rankAlarm)
	}
}

func alarmStatus(c earmark.Condition) string { return string(cmp.Or(c.Status, corev1.ConditionTrue)) }

func allClear(alarm string) nodeplan.Value {
	if alarm == string(corev1.ConditionTrue) {
		return nodeplan.Value{Text: string(corev1.ConditionFalse), Reason: ReasonAllClear}
	}
	return nodeplan.Value{Text: string(corev1.ConditionTrue), Reason: ReasonAllClear}
}

// matchedSince takes a rule that has applied as having waited long enough,
// so that neither a new delay nor a spell of doubt takes away its outputs, or those of rules that rest on it.
func (p *pass) matchedSince(r *rule.Rule) (time.Time, bool) {
	source := p.in.Rules.Source(r)
	if since, ok := p.before.MatchedSince[source]; ok {
		return since, true
	}
	longAgo := time.Unix(0, 0).UTC()
	if slices.Contains(p.before.Applied, source) {
		return longAgo, true
	}
	for key, sources := range p.before.Sources {
		alarmed := func(c earmark.Condition) bool {
			return c.Type == key.Name && p.carries(key, nodeplan.Value{Text: alarmStatus(c)})
		}
		// With several sources, another rule may be the one that gave the key.
		if len(sources) == 1 && sources[0] == source && (key.Kind != nodeplan.Condition || slices.ContainsFunc(r.Spec.Conditions, alarmed)) {
			return longAgo, true
		}
	}
	return time.Time{}, false
}

// lostRules says why rules that other rules may rest on cannot be told, or is "".
func (p *pass) lostRules() string {
	for _, origin := range []ledger.Origin{ledger.FromFeatureRule, ledger.FromNodeRule} {
		crd := p.in.Rules.CRDs[origin]
		// A cluster with NFD's CRDs alone has never had NodeRules.
		if _, used := p.before.CRDs[origin]; crd.Missing != "" && (used || origin == ledger.FromFeatureRule) {
			p.useCRD(origin)
			return crd.Missing
		}
		if why := p.anyWentWithCRD(origin, p.before.Applied); why != "" {
			return why
		}
		for _, sources := range p.before.Sources {
			if why := p.anyWentWithCRD(origin, sources); why != "" {
				return why
			}
		}
	}
	return ""
}

func (p *pass) anyWentWithCRD(origin ledger.Origin, sources []ledger.Source) string {
	for _, source := range sources {
		if from, _ := source.Split(); from == origin {
			if why := p.wentWithCRD(source); why != "" {
				return why
			}
		}
	}
	return ""
}
