// Package wake lets a loop sleep until there is news or a deadline.
package wake

import (
	"context"
	"time"

	"k8s.io/utils/clock"
)

// Signal remembers that there is news. A nil Signal never has any.
type Signal chan struct{}

// NewSignal returns a Signal without news.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Sleep returns when there is news, when ctx ends, or at until if that is not zero.
func Sleep(ctx context.Context, c clock.Clock, until time.Time, news Signal) {
	var alarm <-chan time.Time
	if !until.IsZero() {
		left := until.Sub(c.Now())
		if left <= 0 {
			return
		}
		timer := c.NewTimer(left)
		defer timer.Stop()
		alarm = timer.C()
	}
	select {
	case <-ctx.Done():
	case <-news:
	case <-alarm:
	}
}

// Sooner returns the earlier of two deadlines, where zero is never.
func Sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
