package nodewrite

import (
	"hash/maphash"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"earmark.dev/earmark/internal/nodeplan"
)

const (
	// freeRepairs lets a person undo a key a few times and still see it repaired at once.
	freeRepairs = 5
	firstPause  = 5 * time.Second
	longestWait = 5 * time.Minute
	// truce is how long a key must be left alone for its history to be forgotten.
	truce = 2 * time.Minute
)

// fights notices the same change being needed again and again: only another writer can cause that.
type fights struct {
	seed maphash.Seed

	mu      sync.Mutex
	history map[nodeKey]streak
	swept   time.Time
}

type nodeKey struct {
	node types.UID
	key  nodeplan.Key
}

type streak struct {
	// target identifies the value written, or its removal.
	target uint64
	writes int
	// next is the earliest time for the same change again.
	next time.Time
	told bool
}

func newFights() *fights {
	return &fights{seed: maphash.MakeSeed(), history: map[nodeKey]streak{}}
}

func (f *fights) target(c nodeplan.Change) uint64 {
	if c.Op == nodeplan.Remove {
		return 0
	}
	return maphash.Comparable(f.seed, c.To)
}

// paused returns the changes that must wait, the first time at which one may go, and whether any wait is news.
func (f *fights) paused(node types.UID, changes []nodeplan.Change, now time.Time) (waiting []nodeplan.Change, until time.Time, fresh bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range changes {
		id := nodeKey{node, c.Key}
		s, ok := f.history[id]
		if !ok || s.writes < freeRepairs || s.target != f.target(c) || !now.Before(s.next) {
			continue
		}
		waiting = append(waiting, c)
		if until.IsZero() || s.next.Before(until) {
			until = s.next
		}
		fresh, s.told = fresh || !s.told, true
		f.history[id] = s
	}
	return waiting, until, fresh
}

func (f *fights) wrote(node types.UID, changes []nodeplan.Change, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now.Sub(f.swept) > truce {
		maps.DeleteFunc(f.history, func(_ nodeKey, s streak) bool { return now.Sub(s.next) > truce })
		f.swept = now
	}
	for _, c := range changes {
		id := nodeKey{node, c.Key}
		s, known := f.history[id]
		// First labelling claims a hundred keys a node, and remembering them all would outweigh the Node cache.
		if c.Claims && !known {
			continue
		}
		if s.target != f.target(c) || now.Sub(s.next) > truce {
			s = streak{target: f.target(c)}
		}
		s.writes++
		s.next, s.told = now, false
		if s.writes >= freeRepairs {
			s.next = now.Add(min(firstPause<<min(s.writes-freeRepairs, 10), longestWait))
		}
		f.history[id] = s
	}
}
