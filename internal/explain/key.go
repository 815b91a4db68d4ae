package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/yamlfile"
)

// Candidate is a rule that could give a key, and how it fares on the node.
type Candidate struct {
	Rule    string       `json:"rule"`
	Verdict rule.Verdict `json:"verdict"`
	// Cause says why an Unknown could not be told, or that a Match gives other keys only.
	Cause string `json:"cause,omitempty"`
	// Due is when a Pending rule's outputs apply.
	Due time.Time `json:"due,omitzero"`
	// Checks are those that failed or, for a rule that matches, those that passed.
	Checks []Check `json:"checks,omitempty"`
}

// Check is one term of a rule, with the value wanted and the value found.
type Check struct {
	rule.Check
	// Givers are the earlier rules that could give what a failed check on rule.matched asks for.
	Givers []Candidate `json:"givers,omitempty"`
}

// Key explains one key, which may be of any kind, bare or with its domain, and may have a value or an effect.
func (c Case) Key(text string) *Explanation {
	e, meant, decider := c.explain(), c.meanings(text), decide.New(c.Policy)
	all := e.Keys
	e.Asked = text
	e.Keys = slices.DeleteFunc(slices.Clone(all), func(k Key) bool { return !slices.Contains(meant, k.NodeKey()) })
	for i, o := range c.Decision.Result.Outcomes {
		if !slices.ContainsFunc(meant, func(key nodeplan.Key) bool { return decider.CouldGive(o.Rule, key) }) {
			continue
		}
		candidate, source := c.candidate(i, map[int]bool{}), c.Input.Rules.Source(o.Rule)
		gives := slices.ContainsFunc(meant, func(key nodeplan.Key) bool {
			return slices.Contains(c.Decision.Sources[key], source) ||
				slices.ContainsFunc(c.Decision.Skipped, func(n decide.Note) bool { return n.Key == key })
		})
		if o.Verdict == rule.Match && !gives {
			candidate.Cause, candidate.Checks = "its template does not give this key here", nil
		}
		// A template that could give any key says nothing about one that has come from elsewhere.
		if gives || !e.Found() || !o.Rule.CouldLabel("\x00") {
			e.Rules = append(e.Rules, candidate)
		}
	}
	if len(e.Keys) == 0 {
		e.Hints = c.hints(meant[0].Name, all, len(e.Rules) > 0)
	}
	return e
}

// meanings are the keys that a text could name, the text as a label first.
func (c Case) meanings(text string) []nodeplan.Key {
	name, rest, _ := strings.Cut(text, "=")
	name, effect, _ := strings.Cut(name, ":")
	effects := []string{string(corev1.TaintEffectNoSchedule), string(corev1.TaintEffectPreferNoSchedule), string(corev1.TaintEffectNoExecute)}
	if _, after, ok := strings.Cut(rest, ":"); ok && slices.Contains(effects, after) {
		effect = after
	}
	if effect != "" {
		return []nodeplan.Key{{Kind: nodeplan.Taint, Name: name + ":" + effect}}
	}
	var keys []nodeplan.Key
	for _, spelling := range slices.Compact([]string{name, c.Policy.Qualify(name)}) {
		for _, kind := range []nodeplan.Kind{nodeplan.Label, nodeplan.Annotation, nodeplan.Resource, nodeplan.Condition} {
			keys = append(keys, nodeplan.Key{Kind: kind, Name: spelling})
		}
		for _, effect := range effects {
			keys = append(keys, nodeplan.Key{Kind: nodeplan.Taint, Name: spelling + ":" + effect})
		}
	}
	return keys
}

// candidate follows failed back-references to the rules behind them. seen keeps each from being told twice.
func (c Case) candidate(index int, seen map[int]bool) Candidate {
	seen[index] = true
	outcomes := c.Decision.Result.Outcomes
	o := outcomes[index]
	candidate, checks := Candidate{Rule: c.Input.Rules.Source(o.Rule).Describe(), Verdict: o.Verdict}, o.Failed()
	switch o.Verdict {
	case rule.Unknown:
		candidate.Cause = o.Cause.Text
	case rule.Pending:
		candidate.Due = o.Due.Truncate(time.Second)
	case rule.Match:
		checks = slices.DeleteFunc(slices.Clone(o.Trace), func(check rule.Check) bool {
			return slices.ContainsFunc(o.Trace, func(other rule.Check) bool { return other.Branch == check.Branch && other.Verdict != rule.Match })
		})
	}
	for _, check := range checks {
		told := Check{Check: check}
		for i := range index {
			if check.Feature == rule.Matched && check.Verdict != rule.Match && !seen[i] && feeds(outcomes[i].Rule, check.Element) {
				told.Givers = append(told.Givers, c.candidate(i, seen))
			}
		}
		candidate.Checks = append(candidate.Checks, told)
	}
	return candidate
}

// feeds reports whether a rule could put an element in rule.matched.
func feeds(r *rule.Rule, element string) bool { return element != "" && r.CouldGive(element) }

// hints are for a key that nothing gives here.
func (c Case) hints(name string, keys []Key, hasRules bool) []string {
	if policy.Reserved(nodeplan.Key{Kind: nodeplan.Condition, Name: name}) != nil {
		return []string{"This condition is the kubelet's; kubectl describe node shows it."}
	}
	var known []string
	for _, k := range keys {
		known = append(known, k.NodeKey().AsTaint("").Key)
	}
	for _, o := range c.Decision.Result.Outcomes {
		spec := o.Rule.Spec
		for _, outputs := range []map[string]string{spec.Labels, spec.LabelExpressions, spec.Annotations, spec.AnnotationExpressions, spec.ExtendedResources, spec.ExtendedResourceExpressions} {
			known = append(known, slices.Sorted(maps.Keys(outputs))...)
		}
	}
	// The default domain is long enough to make any two names in it look alike.
	for i := range known {
		known[i] = strings.TrimPrefix(known[i], policy.DefaultPrefix)
	}
	bare := strings.TrimPrefix(name, policy.DefaultPrefix)
	var hints []string
	if !hasRules {
		hints = append(hints, "No rule could give it, and no NodeFeature of this node asks for it.",
			"The agent's log names any entry of features.d that it left out.")
		for _, unread := range c.unreadable() {
			hints = append(hints, "Its source may be one that could not be read: "+unread)
		}
	}
	source, _, dashed := strings.Cut(bare, "-")
	if dashed && slices.ContainsFunc(catalog.Names(), func(feature string) bool { return strings.HasPrefix(feature, source+".") }) {
		hints = append(hints, fmt.Sprintf("To see what the agent found: earmark features %s --only %s", c.Input.Node.Name, source))
		if strings.HasPrefix(bare, "cpu-cpuid.") {
			hints = append(hints, "Flags in the agent's sources.cpu.cpuid.attributeBlacklist, as common ones are by default, get no label.")
		}
	} else if nearest := yamlfile.Nearest(bare, known); nearest != "" && !slices.Contains(known, bare) && !hasRules {
		hints = append(hints, fmt.Sprintf("Did you mean %s?", nearest))
	}
	return hints
}
