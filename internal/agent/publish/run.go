package publish

import (
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/source/deadline"
)

// inbox holds the latest news for Run. Older news is of no use, so nothing queues.
type inbox struct {
	report *report.Report
	// seen says that the watch has told of live.
	seen bool
	live *stored
	// resume is set when the watch connects: the server is back, and expects writes from then on.
	resume time.Time
}

func (p *Publisher) post(change func(*inbox)) {
	p.mutex.Lock()
	change(&p.inbox)
	p.mutex.Unlock()
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// Set gives Run the report to publish. It does not block. The caller must not change r afterwards.
func (p *Publisher) Set(r report.Report) { p.post(func(in *inbox) { in.report = &r }) }

// Ready returns nil if Run is watching and its last attempt left the server with the report, and otherwise why not.
func (p *Publisher) Ready() error {
	if err := p.mirror.Err(); err != nil {
		return err
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.err
}

func (p *Publisher) setReady(err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.err = err
}

// Run keeps the object equal to the latest report until ctx ends. While they agree it makes no request but its watch.
func (p *Publisher) Run(ctx context.Context) {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { p.watch(ctx) })

	l := loop{Publisher: p, writes: rate.NewLimiter(rate.Every(250*time.Millisecond), 20)}
	for {
		var alarm <-chan time.Time
		if next := l.step(ctx); !next.IsZero() {
			alarm = time.After(time.Until(next))
		}
		select {
		case <-ctx.Done():
			return
		case <-p.wake:
		case <-alarm:
		}
	}
}

// loop is the state of Run.
type loop struct {
	*Publisher
	report *report.Report
	known  bool
	live   *stored
	// replaced are versions that this publisher has written over, which the watch may still deliver.
	replaced []string

	dirty     bool
	failures  int
	throttled bool
	notBefore time.Time
	// signAt is when a difference in signature alone is due.
	signAt time.Time
	// writes bounds a fight with another writer, or a feature that flaps.
	writes *rate.Limiter
}

func (l *loop) receive() {
	l.mutex.Lock()
	in := l.inbox
	l.inbox = inbox{}
	l.mutex.Unlock()
	if in.report != nil && (l.report == nil || !l.report.Equal(*in.report)) {
		l.report, l.dirty = in.report, true
	}
	if !in.resume.IsZero() && !l.throttled {
		l.notBefore = in.resume
	}
	if in.seen && !slices.Contains(l.replaced, in.live.version()) {
		l.dirty = l.dirty || !l.known || in.live.version() != l.live.version()
		l.live, l.known, l.replaced = in.live, true, nil
	}
}

// step does what is due, and returns when to be called again without news, or zero.
func (l *loop) step(ctx context.Context) time.Time {
	l.receive()
	now := time.Now()
	switch {
	case l.report == nil || !l.known:
		return time.Time{}
	case !l.dirty && !deadline.Due(l.signAt, now) && !deadline.Due(l.setsRetry, now):
		return deadline.Earliest(l.signAt, l.setsRetry)
	case now.Before(l.notBefore):
		return l.notBefore
	case l.writes.TokensAt(now) < 1:
		return now.Add(100 * time.Millisecond)
	}

	threshold := substance
	if deadline.Due(l.signAt, now) {
		threshold = signature
	}
	live, left, err := l.converge(ctx, *l.report, l.live, threshold)
	if old := l.live.version(); old != live.version() {
		l.writes.Allow()
		if old != "" {
			l.replaced = append(l.replaced, old)
		}
	}
	l.live, l.dirty, l.throttled = live, err != nil, apierrors.IsTooManyRequests(err)
	if ctx.Err() != nil {
		return time.Time{}
	}
	l.setReady(err)
	if err != nil {
		delay := retryDelay(err, l.failures)
		klog.FromContext(ctx).Error(err, "Cannot publish; will retry", "node", l.options.Node, "in", delay.Round(time.Millisecond))
		l.notBefore = time.Now().Add(delay)
		l.failures++
		return l.notBefore
	}
	l.failures = 0
	if left == none {
		l.signAt = time.Time{}
	} else if l.signAt.IsZero() {
		l.signAt = now.Add(upTo(signatureSpread))
	}
	return deadline.Earliest(l.signAt, l.setsRetry)
}
