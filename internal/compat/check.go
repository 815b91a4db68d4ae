package compat

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/yamlfile"
)

// Set is one way in which a machine can suit an image.
type Set struct {
	Rules       []nfd.GroupRule `json:"rules"`
	Weight      int             `json:"weight"`
	Tag         string          `json:"tag"`
	Description string          `json:"description"`
}

// Parse reads an artifact, and keeps the sets with one of the tags, or all if there are none.
func Parse(name string, data []byte, tags []string) ([]Set, error) {
	docs, err := yamlfile.Parse(name, data)
	if err != nil {
		return nil, err
	}
	var sets []Set
	var files manifest.Files
	for _, doc := range docs {
		var spec struct {
			Version string `json:"version"`
			Sets    []Set  `json:"compatibilities"`
		}
		files.Findings = append(files.Findings, manifest.Decode(doc, &spec)...)
		sets = append(sets, spec.Sets...)
	}
	if err := files.Err(); err != nil {
		return nil, err
	}
	if len(sets) == 0 {
		return nil, errors.New(name + " has no compatibilities")
	}
	sets = slices.DeleteFunc(sets, func(s Set) bool { return len(tags) > 0 && !slices.Contains(tags, s.Tag) })
	if len(sets) == 0 {
		return nil, fmt.Errorf("%s has no compatibility set with the tag %s", name, strings.Join(tags, " or "))
	}
	return sets, nil
}

// SetResult is a Set's result, in the form of NFD's JSON.
type SetResult struct {
	Rules       []RuleResult `json:"rules"`
	Description string       `json:"description,omitempty"`
	Weight      int          `json:"weight,omitempty"`
	Tag         string       `json:"tag,omitempty"`
}

// RuleResult is one rule's result.
type RuleResult struct {
	Name        string       `json:"name"`
	IsMatch     bool         `json:"isMatch"`
	Expressions []Expression `json:"matchedExpressions,omitempty"`
	Any         []Branch     `json:"matchedAny,omitempty"`
	// Error is why the rule could not be told.
	Error   string       `json:"error,omitempty"`
	Outcome rule.Outcome `json:"-"`
}

// Branch is the result of one entry of matchAny.
type Branch struct {
	Expressions []Expression `json:"matchedExpressions"`
}

// Expression is one expression's result.
type Expression struct {
	Feature     string               `json:"feature"`
	Name        string               `json:"name"`
	Expression  *nfd.MatchExpression `json:"expression"`
	MatcherType string               `json:"matcherType"`
	IsMatch     bool                 `json:"isMatch"`
}

// Check evaluates the sets in order. Each sees the vars of those before it.
func Check(sets []Set, features feature.View) []SetResult {
	var all nfd.NodeFeatureGroupSpec
	for _, s := range sets {
		all.Rules = append(all.Rules, s.Rules...)
	}
	outcomes := rule.NewProgram(rule.Compile(rule.FromGroup("artifact", all), nil)).Evaluate(rule.Input{Features: features, Trace: true}).Outcomes
	results := make([]SetResult, len(sets))
	for i, s := range sets {
		results[i] = SetResult{Rules: []RuleResult{}, Description: s.Description, Weight: s.Weight, Tag: s.Tag}
		for _, o := range outcomes[:len(s.Rules)] {
			results[i].Rules = append(results[i].Rules, resultOf(o))
		}
		outcomes = outcomes[len(s.Rules):]
	}
	return results
}

func resultOf(o rule.Outcome) RuleResult {
	r := RuleResult{Name: o.Rule.Spec.Name, IsMatch: o.Verdict == rule.Match, Expressions: expressions(o.Trace, -1), Outcome: o}
	for i := range o.Rule.Spec.MatchAny {
		r.Any = append(r.Any, Branch{expressions(o.Trace, i)})
	}
	if o.Cause != nil {
		r.Error = strings.TrimPrefix(o.Cause.Text, o.Rule.Path()+".")
	}
	return r
}

func expressions(trace []rule.Check, branch int) []Expression {
	list := []Expression{}
	for _, c := range trace {
		if c.Branch != branch || c.Expression == nil {
			continue
		}
		e := Expression{Feature: c.Feature, Name: c.Element, Expression: c.Expression, MatcherType: "matchExpression", IsMatch: c.Verdict == rule.Match}
		if c.ByName {
			e.MatcherType = "matchName"
		}
		list = append(list, e)
	}
	slices.SortStableFunc(list, func(a, b Expression) int {
		return cmp.Or(cmp.Compare(a.Feature, b.Feature), cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Expression.Op, b.Expression.Op), slices.Compare(a.Expression.Value, b.Expression.Value))
	})
	return list
}

// Verdict is Match if every rule of the set matches, NoMatch if one does not, and otherwise Unknown.
func (s SetResult) Verdict() rule.Verdict {
	verdict := rule.Match
	for _, r := range s.Rules {
		if verdict != rule.NoMatch && !r.IsMatch {
			verdict = r.Outcome.Verdict
		}
	}
	return verdict
}

// Verdict is Match if one of the sets matches, NoMatch if none can, and otherwise Unknown.
func Verdict(results []SetResult) rule.Verdict {
	verdict := rule.NoMatch
	for _, s := range results {
		if v := s.Verdict(); verdict != rule.Match && v != rule.NoMatch {
			verdict = v
		}
	}
	return verdict
}
