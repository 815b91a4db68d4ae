// Package deadline compares the times at which the agent must act. The zero time is never.
package deadline

import "time"

// Due reports whether t has come.
func Due(t, now time.Time) bool { return !t.IsZero() && !now.Before(t) }

// Earliest returns the first of the times to come.
func Earliest(times ...time.Time) (first time.Time) {
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}
