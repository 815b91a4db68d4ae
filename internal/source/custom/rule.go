// Package custom reads the rules that the agent evaluates on its own node, in all the forms that NFD has accepted,
// and runs them on the one rule engine.
package custom

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/yamlfile"
)

// Name is the source's name in the configuration.
const Name = "custom"

// Rule is a custom rule in the form of a NodeFeatureRule's, and where it was written.
type Rule struct {
	nfd.Rule
	Where string
}

// written is a rule as people write it.
type written struct {
	Name           string            `json:"name"`
	Labels         map[string]string `json:"labels"`
	LabelsTemplate string            `json:"labelsTemplate"`
	Vars           map[string]string `json:"vars"`
	VarsTemplate   string            `json:"varsTemplate"`
	MatchFeatures  []term            `json:"matchFeatures"`
	MatchAny       []struct {
		MatchFeatures []term `json:"matchFeatures"`
	} `json:"matchAny"`

	MatchOn []legacyMatcher `json:"matchOn"`
	Value   *string         `json:"value"`

	// Only the controller can give these. They are named so that they get a warning, not an error.
	Annotations       yamlfile.Value `json:"annotations"`
	ExtendedResources yamlfile.Value `json:"extendedResources"`
	Taints            yamlfile.Value `json:"taints"`
}

// Parse reads a list of rules. A key that it would have to ignore is an error, since a rule without
// one of its conditions matches nodes that it should not.
func Parse(list yamlfile.Value) (rules []Rule, warnings []string, err error) {
	if spend(list, maxValues) < 0 {
		return nil, nil, list.Errorf("the rules have more than %d values, once aliases are expanded", maxValues)
	}
	var all []written
	unused, err := list.Decode(&all, yamlfile.Options{IgnoreCase: true})
	errs := []error{err}
	for _, w := range unused {
		errs = append(errs, errors.New(w.String()))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, nil, err
	}
	for i, at := range list.Items() {
		spec, err := all[i].convert()
		if err != nil {
			errs = append(errs, at.Errorf("%w", err))
			continue
		}
		found, err := check(spec, at)
		for _, v := range []yamlfile.Value{all[i].Annotations, all[i].ExtendedResources, all[i].Taints} {
			if v.Kind() != yamlfile.Null {
				found = append(found, v.Errorf("ignored, as a custom rule gives only labels; use a NodeFeatureRule").Error())
			}
		}
		if all[i].MatchOn != nil {
			found = append(found, at.Errorf("matchOn is a retired form, which works here but not in NFD since v0.15").Error())
		} else if len(spec.Labels)+len(spec.Vars) == 0 && spec.LabelsTemplate+spec.VarsTemplate == "" {
			found = append(found, at.Errorf("the rule gives neither labels nor vars").Error())
		}
		rules, warnings, errs = append(rules, Rule{spec, at.String()}), append(warnings, found...), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, nil, err
	}
	return rules, warnings, nil
}

func (w written) convert() (nfd.Rule, error) {
	r := nfd.Rule{
		Name: w.Name, Labels: w.Labels, LabelsTemplate: w.LabelsTemplate, Vars: w.Vars, VarsTemplate: w.VarsTemplate,
		MatchFeatures: matcher(w.MatchFeatures),
	}
	for _, branch := range w.MatchAny {
		r.MatchAny = append(r.MatchAny, nfd.MatchAnyElem{MatchFeatures: matcher(branch.MatchFeatures)})
	}
	if w.MatchOn == nil && w.Value == nil {
		return r, nil
	}
	if len(r.MatchFeatures)+len(r.MatchAny)+len(r.Labels)+len(r.Vars) > 0 || r.LabelsTemplate+r.VarsTemplate != "" {
		return r, errors.New("matchOn and value belong to the old form of rule, whose only other key is name")
	}
	return legacyRule(w.Name, w.Value, w.MatchOn)
}

// check gives the engine's findings their places in the file.
func check(spec nfd.Rule, at yamlfile.Value) (warnings []string, err error) {
	object := compile([]Rule{{Rule: spec}})
	locate := func(path, message string) error {
		v, _ := at.Find(strings.TrimPrefix(path, object.Rules[0].Path()))
		return v.Errorf("%s", message)
	}
	var errs []error
	for _, p := range object.Problems {
		if p.Warning {
			warnings = append(warnings, locate(p.Path, p.Message).Error())
		} else {
			errs = append(errs, locate(p.Path, p.Message))
		}
	}
	for _, use := range object.Uses {
		if use.Feature == rule.Matched || catalog.IsBuiltin(use.Feature) && !strings.HasPrefix(use.Feature, "node.") {
			continue
		}
		message := fmt.Sprintf("no source gives the feature %q, so this never matches", use.Feature)
		if nearest := yamlfile.Nearest(use.Feature, catalog.Names()); use.Feature == "cpu.sgx" || use.Feature == "cpu.se" {
			message += "; it became part of cpu.security"
		} else if nearest != "" && nearest != use.Feature {
			message += fmt.Sprintf("; did you mean %q?", nearest)
		}
		warnings = append(warnings, locate(use.Path, message).Error())
	}
	return warnings, errors.Join(errs...)
}

func compile(rules []Rule) *rule.Object {
	spec := v1alpha1.NodeRuleSpec{Rules: make([]v1alpha1.Rule, len(rules))}
	for i, r := range rules {
		spec.Rules[i].Rule = r.Rule
	}
	return rule.Compile(rule.Source{Kind: rule.Custom, Name: "rules", Spec: spec}, nil)
}

func builtIn() []Rule {
	labelled := func(name, feature string, expressions nfd.MatchExpressionSet) Rule {
		return Rule{Where: "built-in rule " + name, Rule: nfd.Rule{
			Name: name, Labels: map[string]string{name: "true"},
			MatchFeatures: nfd.FeatureMatcher{{Feature: feature, MatchExpressions: &expressions}},
		}}
	}
	return []Rule{
		labelled("rdma.capable", "pci.device", nfd.MatchExpressionSet{"vendor": {Op: nfd.MatchIn, Value: []string{"15b3"}}}),
		labelled("rdma.available", "kernel.loadedmodule", nfd.MatchExpressionSet{"ib_uverbs": {Op: nfd.MatchExists}, "rdma_ucm": {Op: nfd.MatchExists}}),
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
