// Package group keeps the status of each NodeFeatureGroup equal to the nodes that its rules match.
package group

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/rule"
)

// object is a NodeFeatureGroup as the API server has it.
type object struct {
	mirror.Meta `json:"metadata"`
	Spec        nfd.NodeFeatureGroupSpec     `json:"spec"`
	Status      nfdv1.NodeFeatureGroupStatus `json:"status"`
}

// group is what the controller knows of one object.
type group struct {
	name       string
	uid        types.UID
	generation int64
	compiled   *rule.Object
	program    *rule.Program

	members sets.Set[string]
	// stored is the status, in its order.
	stored []string
	// touched is set if members or stored has changed since they were last found equal.
	touched bool

	writeAfter time.Time
	pause      time.Duration
	// warned holds the Events of this generation.
	warned sets.Set[string]
}

// newGroup starts from the status, which is all that is remembered about nodes that cannot be told.
func newGroup(o *object) *group {
	g := &group{name: o.Name, uid: o.UID, members: sets.New[string]()}
	for _, node := range o.Status.Nodes {
		g.members.Insert(node.Name)
	}
	return g
}

// observe takes in a version of the object, and reports whether its rules are new.
func (g *group) observe(o *object) (recompiled bool) {
	g.stored, g.touched = make([]string, len(o.Status.Nodes)), true
	for i, node := range o.Status.Nodes {
		g.stored[i] = node.Name
	}
	if g.program != nil && g.generation == o.Generation {
		return false
	}
	g.compiled = rule.Compile(rule.FromGroup(o.Name, o.Spec), nil)
	g.generation, g.program, g.warned = o.Generation, rule.NewProgram(g.compiled), sets.New[string]()
	return true
}

// judge settles one node's membership, and returns the rules that failed on it.
func (g *group) judge(node string, features feature.View) (faults []rule.Outcome) {
	var matched, unknown bool
	for _, outcome := range g.program.Evaluate(rule.Input{Features: features}).Outcomes {
		switch outcome.Verdict {
		case rule.Match:
			matched = true
		case rule.Unknown:
			unknown = true
			if outcome.Cause.Error {
				faults = append(faults, outcome)
			}
		}
	}
	if matched || !unknown {
		g.set(node, matched)
	}
	return faults
}

func (g *group) set(node string, member bool) {
	if g.members.Has(node) == member {
		return
	}
	g.touched = true
	if member {
		g.members.Insert(node)
	} else {
		g.members.Delete(node)
	}
}

// pending returns the sorted members, if the status differs from them.
func (g *group) pending() ([]string, bool) {
	members := sets.List(g.members)
	g.touched = !slices.Equal(members, g.stored)
	return members, g.touched
}
