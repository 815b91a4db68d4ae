package impact

import (
	"testing"

	"earmark.dev/earmark/internal/nodeplan"
)

func TestAllPodsAreListedOnceAndOnlyForManyNodes(t *testing.T) {
	for nodes, want := range map[int]struct{ early, asked int }{mostLists: {0, mostLists}, mostLists + 5: {1, 0}} {
		var calls [][]string
		l := newPodList(func(nodes []string) ([]Pod, error) {
			calls = append(calls, nodes)
			return []Pod{{Name: "a"}}, nil
		})
		for range nodes {
			l.expect(outcome{changes: []Change{{Op: Add, Kind: nodeplan.Label}}})
			l.expect(outcome{changes: []Change{{Op: Add, Kind: nodeplan.Annotation}}})
		}
		l.early.Wait()
		early := len(calls)
		if pods, err := l.of(make([]string, nodes)); err != nil || len(pods) != 1 || early != want.early || len(calls) != 1 || len(calls[0]) != want.asked {
			t.Errorf("%d nodes: got %v, %v from %d early lists and the calls %q", nodes, pods, err, early, calls)
		}
	}
}
