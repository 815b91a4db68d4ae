package custom

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/deadline"
)

// unreadRules is a feature that can never be told. See standIn.
const unreadRules = "custom.unread"

// Source runs the built-in rules, the configured ones and those in a folder. It is not safe for concurrent use.
type Source struct {
	fixed []Rule
	dir   string
	files map[string]*file

	program *rule.Program
	// rules and origins have an entry for each rule of the program. A stand-in has no origin.
	rules    []Rule
	origins  []string
	lastGood map[ruleID]map[string]string
}

type ruleID struct{ origin, uniqueName string }

// Result is what the rules say at one time.
type Result struct {
	source.Labelled
	// Failed says that a file could not be read, so that another try may do better.
	Failed bool
	// Next is when a file that has just changed will be read, or zero.
	Next time.Time
}

// NewSource returns a Source. dir may be empty or missing.
func NewSource(configured []Rule, dir string) *Source {
	return &Source{fixed: append(builtIn(), configured...), dir: dir, files: map[string]*file{}}
}

// Evaluate reads the files that have changed, and runs the rules. A rule that cannot be told keeps its last labels.
func (s *Source) Evaluate(features feature.View, now time.Time) Result {
	r := s.load(now)
	features.Unknown = maps.Collect(maps.All(features.Unknown))
	features.Unknown[unreadRules] = "its file could not be read"
	lastGood := map[ruleID]map[string]string{}
	for i, o := range s.program.Evaluate(rule.Input{Features: features, Now: now}).Outcomes {
		id, labels, where := ruleID{s.origins[i], o.Rule.Name}, o.Labels, s.rules[i].Where
		if o.Verdict == rule.Unknown && id.origin != "" {
			labels = s.lastGood[id]
			r.Unreadable = append(r.Unreadable, report.Unreadable{Origins: []string{id.origin}, Reason: where + ": " + strings.TrimPrefix(o.Cause.Text, o.Rule.Path()+".")})
		}
		lastGood[id] = labels
		for _, key := range sortedKeys(labels) {
			r.Labels = append(r.Labels, source.Label{Key: key, Value: labels[key], Origin: id.origin, Where: where})
		}
	}
	s.lastGood = lastGood
	return r
}

func (s *Source) load(now time.Time) (r Result) {
	hold := func(prefix string, err error) {
		r.Unreadable = append(r.Unreadable, report.Unreadable{Origins: []string{prefix}, Reason: err.Error()})
	}
	found, listErr := survey(s.dir)
	if listErr != nil {
		r.Failed = true
		hold(report.CustomOrigin, listErr)
	}
	changed := s.program == nil
	for name := range found {
		if s.files[name] == nil {
			s.files[name], changed = &file{}, true
		}
	}
	for _, name := range sortedKeys(s.files) {
		f, path := s.files[name], filepath.Join(s.dir, name)
		if current, ok := found[name]; ok || listErr == nil {
			changed = f.update(path, current, now) || changed
		}
		switch {
		case f.err != nil:
			r.Failed = true
			hold(fileOrigin(name), f.err)
		case f.stamp == stamp{} && f.quietAt.IsZero():
			delete(s.files, name)
		case !f.loaded:
			hold(fileOrigin(name), errors.New(path+": it is being written"))
		}
		if f.quietAt.After(now) {
			r.Next = deadline.Earliest(r.Next, f.quietAt)
		}
		r.Warnings = append(r.Warnings, f.warnings...)
	}
	if changed {
		s.build()
	}
	return r
}

func fileOrigin(name string) string { return source.Origin(report.CustomOrigin, name) + "/" }

func (s *Source) build() {
	s.rules, s.origins = nil, nil
	add := func(prefix string, rules []Rule) {
		for i, r := range rules {
			s.rules, s.origins = append(s.rules, r), append(s.origins, prefix+cmp.Or(r.Name, fmt.Sprintf("#%d", i+1)))
		}
	}
	add(report.CustomOrigin, s.fixed)
	for _, name := range sortedKeys(s.files) {
		if f := s.files[name]; f.loaded {
			add(fileOrigin(name), f.rules)
		} else {
			s.rules, s.origins = append(s.rules, standIn(name)), append(s.origins, "")
		}
	}
	s.program = rule.NewProgram(compile(s.rules))
}

// standIn takes the place of a file that was never read. It may or may not give any var,
// so that later rules that use rule.matched hold too.
func standIn(name string) Rule {
	return Rule{Rule: nfd.Rule{Name: name, VarsTemplate: "{{.}}", MatchFeatures: nfd.FeatureMatcher{{Feature: unreadRules}}}}
}
