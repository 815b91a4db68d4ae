// Package impact predicts what a change to the rules would do to a fleet and its pods. It plays the controller's
// own passes on a copy of the cluster: first under the current rules, so that drift is not laid to the change.
package impact

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/controller/rulestatus"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
)

// Request is a change to the rules.
type Request struct {
	// Objects are applied, or with Delete deleted.
	Objects []cluster.RuleObject
	Delete  bool
	// Selector chooses the nodes to tell of. The brake and the objects' figures still count them all.
	Selector labels.Selector
	Now      time.Time
	// Pods returns at least the pods of those nodes, or with nil of all. It is called only if a pod could be affected.
	Pods     func(nodes []string) ([]Pod, error)
	Progress func(work string) func(done, all int)
}

// Plan is the prediction.
type Plan struct {
	Objects []Object `json:"objects"`
	// Nodes counts the nodes that were looked at.
	Nodes  int         `json:"nodes"`
	Groups []Group     `json:"groups"`
	Brakes []Brake     `json:"brakes,omitempty"`
	Pods   []PodEffect `json:"pods"`
	// Loss is set if, now or after a wait, a key would go or change, a NoExecute taint or a condition be raised,
	// or a pod be affected.
	Loss bool `json:"loss"`
}

// Object is what becomes of one of the given objects.
type Object struct {
	Kind cluster.Kind `json:"kind"`
	Name string       `json:"name"`
	// Action is create, replace, delete or, for one to delete that does not exist, none.
	Action       string              `json:"action"`
	MatchedNodes int32               `json:"matchedNodes"`
	Errors       []earmark.RuleError `json:"errors,omitempty"`
}

// Group is the nodes that would see the very same changes.
type Group struct {
	Nodes   []string `json:"nodes"`
	Changes []Change `json:"changes"`
}

// Op is what happens to a key.
type Op string

// The first three change a Node.
const (
	Add    Op = "add"
	Update Op = "change"
	Remove Op = "remove"
	// Hold keeps a key because its source could no longer be told.
	Hold Op = "hold"
	// Skip is a key that a rule gives, and that would not be written.
	Skip Op = "skip"
)

// Change is what happens to one key.
type Change struct {
	Op   Op            `json:"op"`
	Kind nodeplan.Kind `json:"kind"`
	Key  string        `json:"key"`
	From string        `json:"from,omitempty"`
	To   string        `json:"to,omitempty"`
	// Detail is a condition's new reason and message.
	Detail string `json:"detail,omitempty"`
	// Waits, if set, says why the change is not made at once.
	Waits string `json:"waits,omitempty"`
	// Why is the reason for a Hold or a Skip.
	Why string `json:"why,omitempty"`
}

// NodeKey is the key that changes.
func (c Change) NodeKey() nodeplan.Key { return nodeplan.Key{Kind: c.Kind, Name: c.Key} }

// Writes reports whether the Node changes, now or later.
func (c Change) Writes() bool { return c.Op != Hold && c.Op != Skip }

// isLoss counts a taint that evicts even where no pod is named, as the pods may not be known.
func (c Change) isLoss() bool {
	return c.Op == Remove || c.Op == Update || c.evicts() || c.Op == Add && c.Kind == nodeplan.Condition && c.Detail != decide.ReasonAllClear
}

// Brake is a source that would disrupt more nodes than it may in an hour.
type Brake struct {
	Source string `json:"source"`
	Limit  int    `json:"limit"`
	// Need is the limit that would let all of it through.
	Need int `json:"need"`
}

// Failing reports whether one of the given rules has a fault.
func (p *Plan) Failing() bool {
	return slices.ContainsFunc(p.Objects, func(o Object) bool { return len(o.Errors) > 0 })
}

// Predict makes the plan. It changes the store's Nodes as it goes.
func Predict(store *cluster.Store, r Request) (*Plan, error) {
	next, objects := Edit(store.Rules(), r.Objects, r.Delete)
	all, chosen := store.Names(labels.Everything()), store.Names(r.Selector)
	history := store.BrakeHistory(r.Now)
	s := simulation{store: store, decider: decide.New(store.Policy()), now: r.Now}

	s.current = store.NewSweep(store.Rules(), history)
	baselines := cluster.Sweep(s.current, r.Now, r.Progress("Under the current rules"), s.baseline)
	s.next = store.NewSweep(next, history)
	s.tally = rulestatus.NewTally(s.next, store.Fleet)
	pods := newPodList(r.Pods)
	defer pods.early.Wait()
	outcomes := cluster.Sweep(s.next, r.Now, r.Progress("Under the new rules"), func(name string, first cluster.Decided) outcome {
		i, _ := slices.BinarySearch(all, name)
		o := s.change(name, first, baselines[i])
		if _, wanted := slices.BinarySearch(chosen, name); !wanted {
			return outcome{}
		}
		pods.expect(o)
		return o
	})
	outcomes = slices.DeleteFunc(outcomes, func(o outcome) bool { return o.err == nil && len(o.changes) == 0 })
	for _, o := range outcomes {
		if o.err != nil {
			return nil, fmt.Errorf("on the Node %s: %w", o.name, o.err)
		}
	}

	plan := &Plan{Objects: objects, Nodes: len(chosen), Groups: group(outcomes), Brakes: s.brakes(outcomes)}
	for i, status := range s.tally.Summary().Statuses {
		if j := slices.IndexFunc(objects, func(o Object) bool { return o.is(next.All[i]) }); j >= 0 {
			objects[j].MatchedNodes, objects[j].Errors = status.MatchedNodes, status.Errors
		}
	}
	var err error
	plan.Pods, err = affectedPods(outcomes, pods.of)
	plan.Loss = len(plan.Pods) > 0 || slices.ContainsFunc(plan.Groups, func(g Group) bool { return slices.ContainsFunc(g.Changes, Change.isLoss) })
	return plan, err
}

func (o Object) is(r cluster.RuleObject) bool { return o.Kind == r.APIKind() && o.Name == r.Name }

// Edit returns the rules after applying or deleting some objects, and what that does to each.
func Edit(current *cluster.Rules, given []cluster.RuleObject, remove bool) (*cluster.Rules, []Object) {
	all, objects := slices.Clone(current.All), make([]Object, len(given))
	for i, o := range given {
		objects[i] = Object{Kind: o.APIKind(), Name: o.Name}
		switch at := slices.IndexFunc(all, objects[i].is); {
		case remove && at < 0:
			objects[i].Action = "none"
		case remove:
			objects[i].Action, all = "delete", slices.Delete(all, at, at+1)
		case at < 0:
			objects[i].Action, all = "create", append(all, o)
		default:
			// Applying a file leaves an annotation that kubectl annotate has set.
			o.BrakeLimit = cmp.Or(o.BrakeLimit, all[at].BrakeLimit)
			objects[i].Action, all[at] = "replace", o
		}
	}
	return cluster.NewRules(all, current.CRDs), objects
}

// group puts the largest group first.
func group(outcomes []outcome) []Group {
	groups, index := []Group{}, map[string]int{}
	for _, o := range outcomes {
		var id strings.Builder
		for _, c := range o.changes {
			fmt.Fprintf(&id, "%q", c)
		}
		i, seen := index[id.String()]
		if !seen {
			i, index[id.String()], groups = len(groups), len(groups), append(groups, Group{Changes: o.changes})
		}
		groups[i].Nodes = append(groups[i].Nodes, o.name)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })
	return groups
}

func (s *simulation) brakes(outcomes []outcome) []Brake {
	over := map[brake.Demand]Brake{}
	for _, o := range outcomes {
		for _, d := range o.demands {
			if limit, need := s.next.Limit(d), s.next.Need(d); need > limit {
				over[d] = Brake{ledger.Source(d.Source).Describe(), limit, need}
			}
		}
	}
	return slices.SortedFunc(maps.Values(over), func(a, b Brake) int { return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Need, b.Need)) })
}
