package gc

import (
	"context"
	"errors"
	"flag"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/version"
)

// Options are the collector's flags.
type Options struct{ Interval, Grace time.Duration }

// Register adds the flags.
func (o *Options) Register(flags *flag.FlagSet) {
	flags.DurationVar(&o.Interval, "gc-interval", time.Hour, "longest time between sweeps for garbage, which also follow changes; 0 for no limit")
	flags.DurationVar(&o.Grace, "gc-grace", 5*time.Minute, "how long an object must have been garbage before it is deleted")
}

// Validate checks the flags' values.
func (o Options) Validate() error {
	if o.Interval < 0 || o.Grace < 0 {
		return errors.New("-gc-interval and -gc-grace must not be negative")
	}
	return nil
}

// collector sweeps. Only garbage that is due costs a request.
type collector struct {
	options  Options
	api      api
	clock    clock.Clock
	look     func() snapshot
	metrics  metrics
	schedule schedule
	reported sets.Set[types.UID]
}

type metrics struct {
	deleted, failures *prometheus.CounterVec
	unlabelled        prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) metrics {
	counter := func(name, help string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"kind"})
		for _, k := range []kind{nodeFeature, featureSet, topology} {
			c.WithLabelValues(string(k))
		}
		return c
	}
	m := metrics{
		deleted:    counter("nfd_gc_objects_deleted_total", "Objects that the collector deleted."),
		failures:   counter("nfd_gc_object_delete_failures_total", "Deletions, and the reads that confirm them, that failed."),
		unlabelled: prometheus.NewGauge(prometheus.GaugeOpts{Name: "earmark_gc_unlabelled_node_features", Help: "NodeFeatures that name no node."}),
	}
	registry.MustRegister(m.deleted, m.failures, m.unlabelled, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "nfd_gc_build_info", Help: "Always 1, with the running version as a label.", ConstLabels: prometheus.Labels{"version": version.String()},
	}, func() float64 { return 1 }))
	return m
}

// run sweeps when something has changed, when garbage is due, and at the interval.
func (c *collector) run(ctx context.Context, changed <-chan struct{}) {
	// A sweep reads all the caches, so a busy cluster gets ten in a grace and no more.
	rest := min(max(c.options.Grace/10, 100*time.Millisecond), 30*time.Second)
	for ctx.Err() == nil {
		c.sweep(ctx)
		now, next := c.clock.Now(), c.schedule.next()
		if periodic := now.Add(c.options.Interval); c.options.Interval > 0 && (next.IsZero() || periodic.Before(next)) {
			next = periodic
		}
		c.sleep(ctx, now.Add(rest), nil)
		c.sleep(ctx, next, changed)
	}
}

// sleep returns at a time, if that is not zero, or on a signal.
func (c *collector) sleep(ctx context.Context, until time.Time, signal <-chan struct{}) {
	var alarm <-chan time.Time
	if !until.IsZero() {
		left := until.Sub(c.clock.Now())
		if left <= 0 {
			return
		}
		timer := c.clock.NewTimer(left)
		defer timer.Stop()
		alarm = timer.C()
	}
	select {
	case <-ctx.Done():
	case <-signal:
	case <-alarm:
	}
}

func (c *collector) sweep(ctx context.Context) {
	found, unlabelled := c.look().find()
	c.report(unlabelled)
	var unusedSets []garbage
	namespaces := sets.New[string]()
	for _, g := range c.schedule.update(found, c.clock.Now()) {
		if g.kind == featureSet {
			unusedSets = append(unusedSets, g)
			namespaces.Insert(g.namespace)
			continue
		}
		exists, err := c.api.ownerExists(ctx, g)
		c.settle(ctx, g, exists, err)
	}
	if len(unusedSets) > 0 {
		// A reference made after this list finds its set missing, and the agent is asked to send it again.
		refs, err := c.api.references(ctx, namespaces)
		for _, g := range unusedSets {
			c.settle(ctx, g, refs.has(g.object), err)
		}
	}
}

// settle acts on the result of the live read.
func (c *collector) settle(ctx context.Context, g garbage, inUse bool, readErr error) {
	err := readErr
	if err == nil && !inUse {
		err = c.api.delete(ctx, g.object)
	}
	switch now := c.clock.Now(); {
	case ctx.Err() != nil:
	case err == nil && inUse:
		c.schedule.spared(g, now)
	case err == nil:
		c.schedule.deleted(g)
		c.metrics.deleted.WithLabelValues(string(g.kind)).Inc()
		klog.InfoS("Deleted", "object", g.object, "reason", g.reason())
	case readErr == nil && apierrors.IsNotFound(err):
		c.schedule.deleted(g)
	case apierrors.IsConflict(err):
		c.schedule.failed(g, now) // The next sweep judges the new version.
	default:
		c.schedule.failed(g, now)
		c.metrics.failures.WithLabelValues(string(g.kind)).Inc()
		klog.ErrorS(err, "Cannot collect yet", "object", g.object)
	}
}

// report logs each NodeFeature that names no node, once.
func (c *collector) report(unlabelled []object) {
	seen := sets.New[types.UID]()
	for _, o := range unlabelled {
		if seen.Insert(o.uid); !c.reported.Has(o.uid) {
			klog.Warningf("%s has no effect: it lacks the label %s", o, nfd.NodeFeatureObjNodeNameLabel)
		}
	}
	c.reported = seen
	c.metrics.unlabelled.Set(float64(len(seen)))
}
