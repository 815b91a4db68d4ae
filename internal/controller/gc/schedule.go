package gc

import (
	"time"

	"earmark.dev/earmark/internal/wake"
)

const (
	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
)

// schedule knows when each piece of garbage may go. It is not stored: after a restart the grace starts again, which is safe.
type schedule struct {
	grace   time.Duration
	entries map[garbage]entry
}

type entry struct {
	// due is zero once the object is deleted. A finalizer or a slow cache may keep it in sight.
	due   time.Time
	retry time.Duration
}

// key leaves out the version, so that only a new object or a new reason starts a new grace.
func key(g garbage) garbage {
	g.version = ""
	return g
}

// update takes all that is garbage now, forgets the rest, and returns what is due.
func (s *schedule) update(found []garbage, now time.Time) (due []garbage) {
	entries := make(map[garbage]entry, len(found))
	for _, g := range found {
		e, known := s.entries[key(g)]
		if !known {
			e.due = now.Add(s.grace)
		}
		entries[key(g)] = e
		if !e.due.IsZero() && !e.due.After(now) {
			due = append(due, g)
		}
	}
	s.entries = entries
	return due
}

// next is when something is due, or zero.
func (s *schedule) next() (first time.Time) {
	for _, e := range s.entries {
		first = wake.Sooner(first, e.due)
	}
	return first
}

func (s *schedule) deleted(g garbage) { s.entries[key(g)] = entry{} }

// spared starts the grace again for what a live read found to be in use.
func (s *schedule) spared(g garbage, now time.Time) {
	s.entries[key(g)] = entry{due: now.Add(max(s.grace, firstRetry))}
}

func (s *schedule) failed(g garbage, now time.Time) {
	retry := min(max(2*s.entries[key(g)].retry, firstRetry), longestRetry)
	s.entries[key(g)] = entry{due: now.Add(retry), retry: retry}
}
