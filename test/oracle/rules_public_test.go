package oracle_test

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"testing"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

func TestRulesOfThePublic(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(repo.Shared(t, "rules"), "*.yaml"))
	testenv.Must(t, err)
	dumps, err := manifest.Load([]string{repo.Shared(t, "features")}, nil, false)
	testenv.Must(t, err)
	theirs, ours := startSides(t)
	var files, rules, nodes, keys int
	for _, path := range paths {
		file, err := manifest.Load([]string{path}, nil, false)
		if testenv.Must(t, err); file.Err() != nil {
			t.Logf("left out as invalid: %v", file.Err())
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			sc, program := sceneOf(file)
			for _, dump := range dumps.Features {
				sc.nodes[dump.Node] = feature.FromNFD(dump.Object.Spec.Features)
			}
			got, differences := play(t, theirs, ours, sc)
			report(t, differences, func(difference) string { return "" })
			files, rules, nodes, keys = files+1, rules+requireEachMatches(t, program, sc), nodes+len(sc.nodes), keys+got.count()
		})
	}
	t.Logf("%d files, %d rules, %d nodes, %d keys compared", files, rules, nodes, keys)
}

func requireEachMatches(t *testing.T, program *rule.Program, sc scene) (rules int) {
	matched := map[*rule.Rule]bool{}
	for _, features := range sc.nodes {
		for _, o := range program.Evaluate(rule.Input{Features: feature.View{Sets: features}}).Outcomes {
			// Two of NFD's samples have a template that fails wherever the rule matches.
			failed := o.Cause != nil && strings.HasPrefix(o.Cause.Text, o.Rule.Path()+".labelsTemplate")
			matched[o.Rule] = matched[o.Rule] || o.Verdict == rule.Match || failed
		}
	}
	for r, ok := range matched {
		if !ok {
			t.Errorf("no node matches the rule %q, so its outputs were not compared", r.Name)
		}
	}
	return len(matched)
}

// sceneOf has the file's objects, and a node made for each rule and each of its matchAny branches.
func sceneOf(file *manifest.Files) (scene, *rule.Program) {
	sc := scene{rules: map[string]nfd.NodeFeatureRuleSpec{}, groups: map[string]nfd.NodeFeatureGroupSpec{}, nodes: map[string]feature.Map{}}
	var objects []*rule.Object
	var all []nfd.Rule
	for _, source := range file.Applied() {
		objects = append(objects, rule.Compile(source.Source, nil))
		var rules []nfd.Rule
		for _, r := range source.Spec.Rules {
			rules = append(rules, r.Rule)
		}
		if all = append(all, rules...); source.Kind == rule.NodeFeatureGroup {
			sc.groups[source.Name] = groupOf(rules...)
		} else {
			sc.rules[source.Name] = nfd.NodeFeatureRuleSpec{Rules: rules}
		}
	}
	for i, r := range all {
		for branch := range max(1, len(r.MatchAny)) {
			features := feature.Map{}
			satisfy(features, r, branch, all[:i])
			sc.nodes[fmt.Sprintf("rule-%d-%d", i, branch)] = features
		}
	}
	return sc, rule.NewProgram(objects...)
}

func groupOf(rules ...nfd.Rule) (group nfd.NodeFeatureGroupSpec) {
	for _, r := range rules {
		group.Rules = append(group.Rules, nfd.GroupRule{
			Name: r.Name, Vars: r.Vars, VarsTemplate: r.VarsTemplate, MatchFeatures: r.MatchFeatures, MatchAny: r.MatchAny,
		})
	}
	return group
}

// satisfy adds what the rule asks for, and what the earlier rules that it refers to ask for.
func satisfy(features feature.Map, r nfd.Rule, branch int, earlier []nfd.Rule) {
	for _, value := range slices.Concat(slices.Collect(maps.Values(r.Labels)), slices.Collect(maps.Values(r.ExtendedResources))) {
		if name, element, ok := rule.Reference(value); ok && name != rule.Matched {
			features.Add(name, feature.Attributes(map[string]string{element: "4"}))
		}
	}
	terms := r.MatchFeatures
	if len(r.MatchAny) > 0 {
		terms = slices.Concat(terms, r.MatchAny[branch].MatchFeatures)
	}
	for _, term := range terms {
		elements := elementsFor(term)
		switch f, _ := catalog.Lookup(term.Feature); {
		case term.Feature == rule.Matched:
			for i, giver := range earlier {
				for key := range elements {
					if giver.Labels[key]+giver.Vars[key] != "" {
						satisfy(features, giver, 0, earlier[:i])
					}
				}
			}
		case f.Kinds&feature.KindFlags != 0 && !slices.ContainsFunc(f.Elements, func(name string) bool { return elements[name] != "" }):
			features.Add(term.Feature, feature.Flags(slices.Collect(maps.Keys(elements))...))
		case f.Kinds&feature.KindInstances != 0:
			device := map[string]string{}
			for _, name := range f.Elements {
				device[name] = "1234" // for templates, which read more than the term asks for
			}
			maps.Copy(device, elements)
			features.Add(term.Feature, feature.Instances(device))
		default:
			if was := features[term.Feature]; was != nil {
				maps.DeleteFunc(elements, func(name, value string) bool { return value == anything && was.Attributes().Value(name) != "" })
			}
			features.Add(term.Feature, feature.Attributes(elements))
		}
	}
}

const anything = "8"

func elementsFor(term nfd.FeatureMatcherTerm) map[string]string {
	elements := map[string]string{}
	if term.MatchName != nil {
		elements[valueFor(term.MatchName)] = "true"
	}
	if term.MatchExpressions != nil {
		for name, x := range *term.MatchExpressions {
			if x.Op != nfd.MatchDoesNotExist {
				elements[name] = valueFor(x)
			}
		}
	}
	return elements
}

func valueFor(x *nfd.MatchExpression) string {
	switch x.Op {
	case nfd.MatchIn, nfd.MatchGe, nfd.MatchLe, nfd.MatchGeLe:
		return x.Value[0]
	case nfd.MatchIsTrue, nfd.MatchIsFalse:
		return strconv.FormatBool(x.Op == nfd.MatchIsTrue)
	case nfd.MatchGt, nfd.MatchGtLt:
		n, _ := strconv.Atoi(x.Value[0])
		return strconv.Itoa(n + 1)
	case nfd.MatchLt:
		return "-1"
	case nfd.MatchInRegexp:
		pattern, _ := syntax.Parse(x.Value[0], syntax.Perl)
		return textFor(pattern)
	}
	return anything
}

// textFor returns a text that the pattern matches.
func textFor(re *syntax.Regexp) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpCharClass:
		return string(re.Rune[:1])
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "x"
	case syntax.OpAlternate:
		return textFor(re.Sub[0])
	}
	var text strings.Builder
	for _, sub := range re.Sub {
		text.WriteString(strings.Repeat(textFor(sub), max(1, re.Min)))
	}
	return text.String()
}
