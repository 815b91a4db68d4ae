package gc

import (
	"context"
	"errors"
	"flag"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/wake"
)

// Options are the collector's flags.
type Options struct{ Interval, Grace time.Duration }

// Register adds the flags.
func (o *Options) Register(flags *flag.FlagSet) {
	flags.DurationVar(&o.Interval, "gc-interval", time.Hour, "longest time between sweeps for garbage, which also follow changes; 0 turns collection off")
	flags.DurationVar(&o.Grace, "gc-grace", 5*time.Minute, "how long an object must have been garbage before it is deleted")
}

// Validate checks the flags' values.
func (o Options) Validate() error {
	if o.Interval < 0 || o.Grace < 0 {
		return errors.New("-gc-interval and -gc-grace must not be negative")
	}
	return nil
}

// Collector sweeps. Only garbage that is due costs a request.
type Collector struct {
	options  Options
	caches   *caches
	api      api
	clock    clock.Clock
	metrics  metrics
	schedule schedule
	reported sets.Set[types.UID]
}

// New returns a Collector. The client is one from mirror.NewClient.
func New(options Options, store *cluster.Store, client rest.Interface, clock clock.Clock, registry prometheus.Registerer) *Collector {
	return &Collector{
		options: options, caches: newCaches(store), api: api{client}, clock: clock,
		metrics: newMetrics(registry), schedule: schedule{grace: options.Grace},
	}
}

// Run collects until ctx ends. The store must be whole, and only the leader may call it.
func (c *Collector) Run(ctx context.Context) {
	if c.options.Interval == 0 {
		return
	}
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { c.caches.followTopologies(ctx, c.api.client) })
	c.loop(ctx)
}

// loop sweeps when something has changed, when garbage is due, and at the interval.
func (c *Collector) loop(ctx context.Context) {
	// A sweep reads all the caches, so a busy cluster gets ten in a grace and no more.
	gap := min(max(c.options.Grace/10, 100*time.Millisecond), 30*time.Second)
	for ctx.Err() == nil {
		c.sweep(ctx)
		now := c.clock.Now()
		next := wake.Sooner(c.schedule.next(), now.Add(c.options.Interval))
		wake.Sleep(ctx, c.clock, now.Add(gap), nil)
		wake.Sleep(ctx, c.clock, next, c.caches.changed)
	}
}

func (c *Collector) sweep(ctx context.Context) {
	found, unlabelled := c.caches.snapshot().find()
	c.report(unlabelled)
	var unusedSets []garbage
	namespaces := sets.New[string]()
	for _, g := range c.schedule.update(found, c.clock.Now()) {
		if g.kind == cluster.FeatureSet {
			unusedSets = append(unusedSets, g)
			namespaces.Insert(g.namespace)
			continue
		}
		exists, err := c.api.ownerExists(ctx, g)
		c.settle(ctx, g, exists, err)
	}
	if len(unusedSets) > 0 {
		refs, err := c.api.references(ctx, namespaces)
		for _, g := range unusedSets {
			// The cache covers a long batch. A reference later still finds its set missing, and its agent sends it again.
			c.settle(ctx, g, refs.has(g.object) || c.caches.store.Referred(types.NamespacedName{Namespace: g.namespace, Name: g.name}), err)
		}
	}
}

// settle acts on the result of the live read.
func (c *Collector) settle(ctx context.Context, g garbage, inUse bool, readErr error) {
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
func (c *Collector) report(unlabelled []object) {
	seen := sets.New[types.UID]()
	for _, o := range unlabelled {
		if seen.Insert(o.uid); !c.reported.Has(o.uid) {
			klog.Warningf("%s has no effect: it lacks the label %s", o, nfd.NodeFeatureObjNodeNameLabel)
		}
	}
	c.reported = seen
	c.metrics.unlabelled.Set(float64(len(seen)))
}
