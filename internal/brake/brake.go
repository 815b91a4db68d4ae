// Package brake limits how many nodes one source may disrupt in an hour.
//
// A node may go ahead if the nodes that went in the last hour, plus all that are known to be next, fit the limit.
// So a trickle stops at the limit, and an excess that shows in advance stops before the first node.
package brake

import (
	"maps"
	"sync"
	"time"
)

// Window is how long a disruption counts against its source.
const Window = time.Hour

// Demand is a kind of disruption by one source.
type Demand struct {
	Source string
	// Removal is the loss of labels. Otherwise it is a NoExecute taint or a condition.
	Removal bool
}

// History is who was disrupted, and when. Each Node's record keeps its own part, so it survives a restart.
type History struct {
	mu   sync.Mutex
	used map[Demand]map[string]time.Time
}

// NewHistory returns an empty History.
func NewHistory() *History { return &History{used: map[Demand]map[string]time.Time{}} }

// Note counts a node's disruption.
func (h *History) Note(node string, d Demand, at time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.note(node, d, at)
}

func (h *History) note(node string, d Demand, at time.Time) {
	if h.used[d] == nil {
		h.used[d] = map[string]time.Time{}
	}
	if at.After(h.used[d][node]) {
		h.used[d][node] = at
	}
}

// Line is the nodes that are next, under one version of the rules. It shares its History's lock.
type Line struct {
	history *History
	// next is true for a node that waits for the brake alone.
	next map[Demand]map[string]bool
}

// NewLine returns an empty Line.
func (h *History) NewLine() *Line { return &Line{h, map[Demand]map[string]bool{}} }

// Admit reports whether node may go ahead, and if so counts it.
func (l *Line) Admit(node string, d Demand, limit int, now time.Time) bool {
	l.history.mu.Lock()
	defer l.history.mu.Unlock()
	if at, counted := l.history.used[d][node]; !counted || now.Sub(at) >= Window {
		delete(l.history.used[d], node)
		need := len(l.history.used[d]) + len(l.next[d])
		if _, listed := l.next[d][node]; !listed {
			need++
		}
		if need > limit {
			return false
		}
	}
	delete(l.next[d], node)
	l.history.note(node, d, now)
	return true
}

// Set replaces what is known of a node: the demands that were refused, and those that will come
// when a delay has passed or a toleration has arrived.
func (l *Line) Set(node string, refused, coming []Demand) {
	l.history.mu.Lock()
	defer l.history.mu.Unlock()
	for d, nodes := range l.next {
		if delete(nodes, node); len(nodes) == 0 {
			delete(l.next, d)
		}
	}
	add := func(demands []Demand, waits bool) {
		for _, d := range demands {
			// Its write may be in flight, and it must not count twice.
			if _, admitted := l.history.used[d][node]; admitted {
				continue
			}
			if l.next[d] == nil {
				l.next[d] = map[string]bool{}
			}
			l.next[d][node] = waits
		}
	}
	add(coming, false)
	add(refused, true)
}

// Release forgets disruptions older than the Window, and returns the refused nodes that would now be admitted.
func (l *Line) Release(limit func(Demand) int, now time.Time) []string {
	l.history.mu.Lock()
	defer l.history.mu.Unlock()
	for d, nodes := range l.history.used {
		maps.DeleteFunc(nodes, func(_ string, at time.Time) bool { return now.Sub(at) >= Window })
		if len(nodes) == 0 {
			delete(l.history.used, d)
		}
	}
	var free []string
	for d, nodes := range l.next {
		if len(l.history.used[d])+len(nodes) > limit(d) {
			continue
		}
		for node, waits := range nodes {
			if waits {
				free = append(free, node)
			}
		}
	}
	return free
}

// Need is the limit that would let all of a demand through.
func (l *Line) Need(d Demand) int {
	l.history.mu.Lock()
	defer l.history.mu.Unlock()
	return len(l.history.used[d]) + len(l.next[d])
}
