package oracle_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/rule/ruletest"
)

const (
	objectsAPass  = 20
	rulesAnObject = 20
	nodesAPass    = 25
	groupsAPass   = 10
)

var ruleName = regexp.MustCompile(`r\d{3}`)

// TestRulesAtRandom allows no difference where nothing can fail. Where something can, NFD may lack a rule's
// outputs on a node if it could have met an error there, and must otherwise agree.
func TestRulesAtRandom(t *testing.T) {
	theirs, ours := startSides(t)
	for seed := range uint64(10) {
		faults := seed >= 6
		t.Run(fmt.Sprintf("seed=%d,faults=%t", seed, faults), func(t *testing.T) {
			sc, rules := randomScene(ruletest.Random{IntN: rand.New(rand.NewPCG(seed, 0)).IntN, Faults: faults, Linked: !faults})
			got, differences := play(t, theirs, ours, sc)
			deliberate := map[string]map[[2]string]bool{}
			differences = slices.DeleteFunc(differences, func(d difference) bool {
				if !faults || strings.HasPrefix(d.key, "annotation "+nfd.AnnotationNs+"/") {
					return faults // The tracking annotations differ wherever the keys do.
				}
				name := ruleName.FindString(d.key)
				why := whyNFDFails(rules[name], sc.nodes[d.node])
				if d.theirs != nil || why == "" {
					return false
				}
				if deliberate[why] == nil {
					deliberate[why] = map[[2]string]bool{}
				}
				deliberate[why][[2]string{d.node, name}] = true
				return true
			})
			report(t, differences, func(d difference) string {
				spec, _ := json.Marshal(rules[ruleName.FindString(d.key)])
				features, _ := json.Marshal(sc.nodes[d.node].NFD())
				return fmt.Sprintf("\n%s\n%s", spec, features)
			})
			t.Logf("%d rules, %d groups, %d nodes, %d keys compared", len(rules), len(sc.groups), len(sc.nodes), got.count())
			for why, where := range deliberate {
				t.Logf("deliberate, for %d pairs of rule and node: %s", len(where), why)
			}
			if matches := got.count() / len(sc.nodes); matches < len(rules)/10 {
				t.Errorf("a node has only %d keys, so little was compared", matches)
			}
		})
	}
}

func randomScene(random ruletest.Random) (scene, map[string]nfd.Rule) {
	sc := scene{rules: map[string]nfd.NodeFeatureRuleSpec{}, groups: map[string]nfd.NodeFeatureGroupSpec{}, nodes: map[string]feature.Map{}}
	sc.noTaints = random.Faults
	rules := map[string]nfd.Rule{}
	for i := range objectsAPass {
		var spec nfd.NodeFeatureRuleSpec
		for range rulesAnObject {
			r := random.Rule(fmt.Sprintf("r%03d", len(rules)))
			rules[r.Name], spec.Rules = r, append(spec.Rules, r)
		}
		sc.rules[fmt.Sprint("object-", i)] = spec
	}
	for i := range nodesAPass {
		sc.nodes[fmt.Sprint("node-", i)] = random.Features()
	}
	sc.nodes["node-0"]["t.member"] = feature.Flags()
	for i := 0; i < groupsAPass && !random.Faults; i++ {
		oneMember := nfd.Rule{Name: "c", MatchFeatures: nfd.FeatureMatcher{{Feature: "t.member"}}}
		sc.groups[fmt.Sprint("group-", i)] = groupOf(random.Rule("a"), random.Rule("b"), oneMember)
	}
	return sc, rules
}

// whyNFDFails tries each expression of the rule by itself on each name or value that it could meet.
func whyNFDFails(r nfd.Rule, features feature.Map) (why string) {
	terms := slices.Clone(r.MatchFeatures)
	for _, branch := range r.MatchAny {
		terms = append(terms, branch.MatchFeatures...)
	}
	try := func(x *nfd.MatchExpression, value string, present bool) {
		alone := nfd.Rule{MatchFeatures: nfd.FeatureMatcher{{Feature: "a.b", MatchExpressions: &nfd.MatchExpressionSet{"element": x}}}}
		program := rule.NewProgram(rule.Compile(rule.FromFeatureRule("", nfd.NodeFeatureRuleSpec{Rules: []nfd.Rule{alone}}), nil))
		view := feature.View{Sets: feature.Map{"a.b": feature.Attributes(nil)}}
		if present {
			view.Sets["a.b"] = feature.Attributes(map[string]string{"element": value})
		}
		if program.Evaluate(rule.Input{Features: view}).Outcomes[0].Verdict == rule.Unknown {
			why = "an error does not hide a match"
		} else if _, err := semver.NewVersion(value); err != nil && present && x.Type == nfd.TypeVersion && why == "" {
			why = "a version is compared by its leading numbers"
		}
	}
	for _, term := range terms {
		set := features[strings.ToLower(term.Feature)]
		for _, pairs := range append([]feature.Pairs{set.Attributes()}, set.Instances()...) {
			if term.MatchExpressions != nil && set != nil {
				for element, x := range *term.MatchExpressions {
					value, present := pairs.Get(element)
					try(x, value, present)
				}
			}
		}
		if term.MatchName != nil && set.Len() > 0 {
			try(term.MatchName, "name", true)
		}
	}
	return why
}
