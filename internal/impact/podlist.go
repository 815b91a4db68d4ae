package impact

import (
	"slices"
	"sync"
	"sync/atomic"
)

// mostLists is the number of nodes past which one list of all pods costs less than a list for each node.
const mostLists = 50

// podList begins to list all pods as soon as it is clear that they will be needed, while the other nodes are decided.
type podList struct {
	some    func(nodes []string) ([]Pod, error)
	all     func() ([]Pod, error)
	reached atomic.Int64
	early   sync.WaitGroup
}

func newPodList(list func(nodes []string) ([]Pod, error)) *podList {
	return &podList{some: list, all: sync.OnceValues(func() ([]Pod, error) { return list(nil) })}
}

func (l *podList) expect(o outcome) {
	if slices.ContainsFunc(o.changes, Change.reachesPods) && l.reached.Add(1) == mostLists+1 {
		l.early.Go(func() { _, _ = l.all() }) // of returns the result.
	}
}

func (l *podList) of(nodes []string) ([]Pod, error) {
	if len(nodes) > mostLists {
		return l.all()
	}
	return l.some(nodes)
}
