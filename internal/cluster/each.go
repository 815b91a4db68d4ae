package cluster

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/labels"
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
