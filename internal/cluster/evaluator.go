package cluster

import (
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/policy"
)

// ErrNoNode is the error for a node that is not in the store.
var ErrNoNode = errors.New("no such Node")

// Evaluator decides nodes under one version of the rules, with the brake. The controller and the commands both use it.
type Evaluator struct {
	Rules *Rules
	// Trace asks the engine to say why each rule matched or missed.
	Trace bool

	store   *Store
	decider *decide.Decider
	line    *brake.Line
}

// BrakeHistory gathers from the Nodes' records who was disrupted in the last hour.
func (s *Store) BrakeHistory(now time.Time) *brake.History {
	history, names := brake.NewHistory(), ledger.NamesFor(s.policy.Instance)
	for _, node := range s.Nodes() {
		memory := ledger.ReadMemory(node.Annotations.Value(names.Record))
		for removal, stamps := range map[bool]map[ledger.Source]time.Time{false: memory.Disrupted, true: memory.Stripped} {
			for source, at := range stamps {
				if now.Sub(at) < brake.Window {
					history.Note(node.Name, brake.Demand{Source: string(source), Removal: removal}, at)
				}
			}
		}
	}
	return history
}

// NewEvaluator first tries rules that can disrupt on the whole fleet, so that the brake sees an excess in advance.
func (s *Store) NewEvaluator(rules *Rules, history *brake.History, now time.Time) *Evaluator {
	e := s.NewSweep(rules, history)
	if e.decider.CanDisrupt(rules.Rules) {
		// The real pass reports errors.
		EachNode(s.Names(labels.Everything()), nil, func(name string) error {
			_, _, err := e.decide(name, now, func(brake.Demand) bool { return false })
			return err
		})
	}
	return e
}

// Decide returns a node's decision and what it was made from. A disruption that it admits is counted as done.
func (e *Evaluator) Decide(node string, now time.Time) (decide.Input, decide.Decision, error) {
	return e.decide(node, now, func(d brake.Demand) bool { return e.line.Admit(node, d, e.Limit(d), now) })
}

func (e *Evaluator) decide(node string, now time.Time, admit func(brake.Demand) bool) (in decide.Input, d decide.Decision, err error) {
	defer func() { e.line.Set(node, d.Refused, d.Coming) }()
	in, exists := e.store.Input(node, now)
	if !exists {
		return in, d, ErrNoNode
	}
	in.Rules, in.Admit, in.Trace = e.Rules.Rules, admit, e.Trace
	d, err = e.decider.Decide(in)
	return in, d, err
}

// Limit is how many nodes a demand may disrupt in an hour.
func (e *Evaluator) Limit(d brake.Demand) int {
	return e.decider.Limit(e.Rules.Rules, d, e.store.Fleet())
}

// Need is the limit that would let all of a demand through.
func (e *Evaluator) Need(d brake.Demand) int { return e.line.Need(d) }

// Released returns the nodes that the brake held, and would now let go.
func (e *Evaluator) Released(now time.Time) []string { return e.line.Release(e.Limit, now) }

// Policy is the policy that it decides under.
func (e *Evaluator) Policy() *policy.Policy { return e.store.policy }
