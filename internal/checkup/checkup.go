// Package checkup judges an install: what is wrong with its nodes, rules, CRDs and neighbours, and what to do next.
package checkup

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"earmark.dev/earmark/internal/cluster"
)

// Input is a loaded store, and what the store does not hold.
type Input struct {
	Store *cluster.Store
	Surroundings
	// Installed is set if a controller has published the store's settings.
	Installed bool
	// Version is the command's own.
	Version string
	// Selector chooses the nodes to tell of.
	Selector labels.Selector
	Now      time.Time
	Progress func(done, all int)
}

// Report is the state of an install.
type Report struct {
	Namespace string `json:"namespace,omitempty"`
	Instance  string `json:"instance,omitempty"`
	// Version is the controller's.
	Version  string     `json:"version,omitempty"`
	Nodes    NodeCounts `json:"nodes"`
	Rules    RuleCounts `json:"rules"`
	Findings []Finding  `json:"findings"`
}

// NodeCounts counts nodes. Reporting, Silent and Undiscovered add up to All.
type NodeCounts struct {
	All       int `json:"all"`
	Reporting int `json:"reporting"`
	// Silent have reported, and do so no longer. Undiscovered never have.
	Silent       int `json:"silent"`
	Undiscovered int `json:"undiscovered"`
	Held         int `json:"held"`
}

// RuleCounts counts NodeFeatureRules and NodeRules.
type RuleCounts struct {
	Objects int `json:"objects"`
	Failing int `json:"failing"`
	Braked  int `json:"braked"`
}

// Finding is one thing to know, and what to do about it.
type Finding struct {
	// Check is a fixed word for the kind of finding.
	Check string `json:"check"`
	// Problem is false for a mere note.
	Problem bool     `json:"problem"`
	Summary string   `json:"summary"`
	Nodes   []string `json:"nodes,omitempty"`
	Next    string   `json:"next"`
}

// Healthy reports whether there is no problem.
func (r *Report) Healthy() bool {
	return !slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Problem })
}

// Check makes the report. Problems come before notes, and causes before their effects.
func Check(in Input) *Report {
	r := &Report{Findings: []Finding{}}
	if p := in.Store.Policy(); in.Installed {
		r.Namespace, r.Instance, r.Version = p.Namespace, p.Instance, p.Version
	}
	c := checker{in, r, in.Store.Names(in.Selector)}
	c.install()
	c.crds()
	c.rivals()
	c.fleet()
	c.objects()
	c.versions()
	notes := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Problem })
	r.Findings = append(slices.DeleteFunc(r.Findings, func(f Finding) bool { return !f.Problem }), notes...)
	return r
}

type checker struct {
	Input
	report *Report
	chosen []string
}

func (c checker) isChosen(node string) bool {
	_, ok := slices.BinarySearch(c.chosen, node)
	return ok
}

// add takes the summary as a format.
func (c checker) add(f Finding, args ...any) {
	f.Summary = fmt.Sprintf(f.Summary, args...)
	c.report.Findings = append(c.report.Findings, f)
}
