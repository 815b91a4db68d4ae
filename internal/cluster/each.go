package cluster

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/decide"
)

// Names returns the names of the Nodes that a selector matches, in order.
func (s *Store) Names(selector labels.Selector) []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.nodes)), func(name string) bool {
		return !selector.Empty() && !selector.Matches(labels.Set(s.nodes[name].Labels.Map()))
	})
}

// EachNode calls do for each name, on all processors, and returns the results in order. progress may be nil.
func EachNode[T any](names []string, progress func(done, all int), do func(name string) T) []T {
	results := make([]T, len(names))
	var taken, done atomic.Int64
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(names); i = int(taken.Add(1)) - 1 {
				if results[i] = do(names[i]); progress != nil {
					progress(int(done.Add(1)), len(names))
				}
			}
		})
	}
	workers.Wait()
	return results
}

// Decided is what Evaluator.Decide returns.
type Decided struct {
	Input    decide.Input
	Decision decide.Decision
	Err      error
}

// NewSweep returns an Evaluator that has not looked at the fleet yet. Sweep must be its first use.
func (s *Store) NewSweep(rules *Rules, history *brake.History) *Evaluator {
	return &Evaluator{Rules: rules, store: s, decider: decide.New(s.policy), line: history.NewLine()}
}

// Sweep decides every node, on all processors, and returns what use makes of each, in order of name. It gives what
// NewEvaluator and a Decide for each node would, but only a node that has to ask the brake is decided twice.
func Sweep[T any](e *Evaluator, now time.Time, progress func(done, all int), use func(string, Decided) T) []T {
	names := e.store.Names(labels.Everything())
	results := make([]T, len(names))
	keep := func(name string, d Decided) {
		i, _ := slices.BinarySearch(names, name)
		results[i] = use(name, d)
	}
	asking := EachNode(names, progress, func(name string) string {
		in, d, err := e.decide(name, now, func(brake.Demand) bool { return false })
		if len(d.Refused) > 0 {
			return name
		}
		keep(name, Decided{in, d, err})
		return ""
	})
	EachNode(slices.DeleteFunc(asking, func(name string) bool { return name == "" }), progress, func(name string) struct{} {
		in, d, err := e.Decide(name, now)
		keep(name, Decided{in, d, err})
		return struct{}{}
	})
	return results
}
