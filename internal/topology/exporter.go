package topology

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/klog/v2"
)

const (
	// The pod-resources API has no watch, and the kubelet's state files do not change when most pods come and go.
	scanPeriod = time.Second
	staleAfter = 5 * time.Second
	stuckAfter = 2 * time.Minute
)

// A sink takes a node's content after each scan, whether it has changed or not.
type sink interface {
	put(ctx context.Context, c content, now time.Time) error
}

// exporter scans a node and hands on the result, and knows how fresh that is.
type exporter struct {
	scanner    *scanner
	sink       sink
	scanErrors prometheus.Counter

	mu      sync.Mutex
	triedAt time.Time
	freshAt time.Time
	err     error
}

func newExporter(s *scanner, to sink, metrics prometheus.Registerer) *exporter {
	e := &exporter{scanner: s, sink: to, triedAt: time.Now(), scanErrors: prometheus.NewCounter(prometheus.CounterOpts{
		Name: "nfd_topology_updater_scan_errors_total", Help: "Scans of the node that failed.",
	})}
	metrics.MustRegister(e.scanErrors, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "earmark_topology_fresh_timestamp_seconds", Help: "When the published object was last known to be right; 0 if never.",
	}, func() float64 {
		e.mu.Lock()
		defer e.mu.Unlock()
		return float64(max(e.freshAt.Unix(), 0))
	}))
	return e
}

func (e *exporter) run(ctx context.Context) {
	wait.NonSlidingUntilWithContext(ctx, func(ctx context.Context) {
		err := e.pass(ctx, time.Now())
		if ctx.Err() == nil {
			e.record(err, time.Now())
		}
	}, scanPeriod)
}

func (e *exporter) pass(ctx context.Context, now time.Time) error {
	c, err := e.scanner.scan(ctx, now)
	if err != nil {
		e.scanErrors.Inc()
		return err
	}
	return e.sink.put(ctx, c, now)
}

// record logs only changes, since a fault comes up again every second.
func (e *exporter) record(err error, now time.Time) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case err != nil && (e.err == nil || e.err.Error() != err.Error()):
		klog.ErrorS(err, "The node's topology is not up to date")
	case err == nil && (e.err != nil || e.freshAt.IsZero()):
		klog.InfoS("The node's topology is up to date")
	}
	e.triedAt, e.err = now, err
	if err == nil {
		e.freshAt = now
	}
}

// ready fails while the published object may be wrong.
func (e *exporter) ready(now time.Time) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case now.Sub(e.freshAt) <= staleAfter:
		return nil
	case e.err != nil:
		return fmt.Errorf("the topology is stale: %w", e.err)
	}
	return errors.New("the topology is stale: waiting for the kubelet or the API server")
}

// alive fails only if a restart may help.
func (e *exporter) alive(now time.Time) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if since := now.Sub(e.triedAt); since > stuckAfter {
		return fmt.Errorf("no scan has ended for %s", since.Round(time.Second))
	}
	return nil
}
