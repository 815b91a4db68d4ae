package discover

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/deadline"
	"earmark.dev/earmark/internal/source/local"
)

const (
	anySubsystem = "*"

	// Events come in bursts. These are the waits from the first of a burst to the reading.
	folderDelay = 40 * time.Millisecond
	deviceDelay = 100 * time.Millisecond
	// Some attributes appear only after their device's event, and with none of their own.
	deviceRecheck = 2 * time.Second

	// After reading devices, events wait restFactor times as long as that took, up to deviceRecheck. Otherwise making
	// thousands of virtual functions would keep a CPU busy, and store each step on the way.
	restFactor = 4

	// maxStartWait bounds how long the first result waits for files to be quiet.
	maxStartWait = 2 * time.Second
	// stuckAfter is longer than every probe timing out in one pass.
	stuckAfter = 10 * time.Minute
)

// Once reads everything. If a file is being written, it waits a moment for that to end.
func (d *Discoverer) Once(ctx context.Context) Result {
	for limit := time.Now().Add(maxStartWait); ; d.folderStale = true {
		result := d.refresh()
		if !d.files.Starting && d.rulesNext.IsZero() || time.Now().After(limit) {
			return result
		}
		select {
		case <-ctx.Done():
			return result
		case <-time.After(time.Until(deadline.Earliest(d.files.Next, d.rulesNext, limit))):
		}
	}
}

// Run calls found with a first result, and again after each later reading, until ctx ends.
func (d *Discoverer) Run(ctx context.Context, found func(Result)) {
	var watchers sync.WaitGroup
	defer watchers.Wait()
	folderEvents := make(chan struct{}, 1)
	if d.folder != nil {
		watchers.Go(func() {
			local.Watch(ctx, d.folderPath, func() {
				select {
				case folderEvents <- struct{}{}:
				default:
				}
			})
		})
	}
	deviceEvents := make(chan string)
	watchers.Go(func() {
		err := d.watchDevices(ctx, func(subsystem string) {
			select {
			case deviceEvents <- subsystem:
			case <-ctx.Done():
			}
		})
		if err != nil {
			klog.FromContext(ctx).Error(err, "Cannot receive device events, so devices are only polled")
		}
	})

	found(d.Once(ctx))
	poll := time.Tick(d.config.Core.SleepInterval.Duration)
	alarm := time.NewTimer(0)
	var eventsDue, recheckDue time.Time
	var recheck []*probe
	for {
		if next := deadline.Earliest(eventsDue, recheckDue, d.next()); next.IsZero() {
			alarm.Stop()
		} else {
			alarm.Reset(time.Until(next))
		}
		select {
		case <-ctx.Done():
			return
		case <-folderEvents:
			d.folderStale, eventsDue = true, deadline.Earliest(eventsDue, time.Now().Add(folderDelay))
			continue
		case subsystem := <-deviceEvents:
			for _, p := range d.probes {
				if slices.Contains(p.Subsystems, subsystem) || subsystem == anySubsystem && len(p.Subsystems) > 0 {
					p.stale, eventsDue = true, deadline.Earliest(eventsDue, time.Now().Add(max(deviceDelay, time.Until(d.restUntil))))
					if recheckDue = time.Now().Add(deviceRecheck); !slices.Contains(recheck, p) {
						recheck = append(recheck, p)
					}
				}
			}
			continue
		case <-poll:
			d.markPolled()
		case <-alarm.C:
		}
		if deadline.Due(recheckDue, time.Now()) {
			for _, p := range recheck {
				p.stale = true
			}
			recheck, recheckDue = nil, time.Time{}
		}
		eventsDue = time.Time{}
		found(d.refresh())
	}
}

// markPolled has the next reading cover all that can change with no event.
func (d *Discoverer) markPolled() {
	d.folderStale = true
	for _, p := range d.probes {
		p.stale = p.stale || p.Refresh == source.Poll
	}
}

// Healthy returns an error if a reading has been stuck for long, which only a restart may mend.
func (d *Discoverer) Healthy() error {
	if since := d.busySince.Load(); since != nil && time.Since(*since) > stuckAfter {
		return fmt.Errorf("discovery has been stuck since %s", since.Format(time.RFC3339))
	}
	return nil
}

// next is when something is due with no event.
func (d *Discoverer) next() time.Time {
	next := deadline.Earliest(d.files.Next, d.folderRetry.at, d.rulesNext, d.rulesRetry.at)
	for _, p := range d.probes {
		next = deadline.Earliest(next, p.retry.at)
	}
	return next
}
