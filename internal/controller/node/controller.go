// Package node keeps each Node as decided.
package node

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/controller/rulestatus"
	"earmark.dev/earmark/internal/nodewrite"
	"earmark.dev/earmark/internal/policy"
)

// FieldManager signs the controller's writes.
const FieldManager = "earmark-controller"

// The queue's priorities. A node that joins does not wait for the fleet, nor does one that a new rule
// matches wait for those that it leaves alone.
const (
	single = -iota
	bulk
	routine
)

// Controller evaluates a node whenever something that bears on it changes.
type Controller struct {
	store   *cluster.Store
	clients cluster.Clients
	events  record.EventRecorder
	metrics *Metrics
	writer  *nodewrite.Writer
	queue   priorityqueue.PriorityQueue[string]
	current atomic.Pointer[version]

	mu sync.Mutex
	// settling has the nodes whose first hold is not yet written, and when it may be.
	settling map[string]time.Time
	// withheld are the nodes that wait for a toleration, and contested those that another writer is left to.
	withheld, contested map[string]bool
	told                map[string]string
	// working has the time at which each pass under way began.
	working map[string]time.Time
}

// version is all that belongs to one version of the rules.
type version struct {
	*cluster.Evaluator
	tally *rulestatus.Tally
}

// New returns a Controller for a store that is whole.
func New(store *cluster.Store, clients cluster.Clients, events record.EventRecorder, metrics *Metrics) *Controller {
	return &Controller{
		store: store, clients: clients, events: events, metrics: metrics,
		writer:   nodewrite.New(clients.Core.Nodes(), policy.Scoped(store.Policy().Instance, FieldManager), clock.RealClock{}),
		settling: map[string]time.Time{}, withheld: map[string]bool{}, contested: map[string]bool{}, told: map[string]string{}, working: map[string]time.Time{},
		queue: priorityqueue.New("", func(o *priorityqueue.Opts[string]) {
			o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[string](50*time.Millisecond, 30*time.Second)
		}),
	}
}

// Tally is the count of outcomes under the current rules, or nil before Run has begun.
func (c *Controller) Tally() *rulestatus.Tally {
	if v := c.current.Load(); v != nil {
		return v.tally
	}
	return nil
}

// Run works until ctx ends, and returns when no write is in flight.
func (c *Controller) Run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	defer c.queue.ShutDown()

	rulesChanged, podsChanged := c.store.Signal(cluster.RulesChanged), c.store.Signal(cluster.PodsChanged, cluster.WorkloadsChanged)
	c.store.Subscribe(func(change cluster.Change) {
		switch {
		case change.Node == "":
		case change.Bulk:
			c.enqueue(bulk, change.Node)
		default:
			c.enqueue(single, change.Node)
		}
	})
	history := c.store.BrakeHistory(time.Now())
	c.adopt(history)
	config := c.store.Policy().Config
	for range config.Parallelism {
		workers.Go(func() { c.work(ctx) })
	}

	resync, second := time.Tick(config.ResyncPeriod.Duration), time.Tick(time.Second)
	for {
		select {
		case <-ctx.Done():
			return
		case <-rulesChanged:
			c.adopt(history)
		case <-resync:
			c.sweep()
		case <-podsChanged:
			c.enqueue(bulk, c.nodesIn(c.withheld)...)
		case now := <-second:
			v := c.current.Load()
			// A pod may have changed between a decision and its node being listed as withheld.
			c.enqueue(bulk, append(v.Released(now), c.nodesIn(c.withheld)...)...)
			c.metrics.observe(v.tally.Summary(), len(c.nodesIn(c.contested)))
		}
	}
}

// adopt moves to the latest rules. Single nodes go on under the old ones while the new are tried on the fleet.
func (c *Controller) adopt(history *brake.History) {
	evaluator := c.store.NewEvaluator(c.store.Rules(), history, time.Now())
	if old := c.current.Swap(&version{evaluator, rulestatus.NewTally(evaluator, c.store.Fleet)}); old != nil {
		for node := range c.store.Reach(old.Rules, evaluator.Rules, time.Now()) {
			c.enqueue(bulk, node)
		}
	}
	c.sweep()
}

func (c *Controller) sweep() {
	nodes := c.store.Nodes()
	names := make([]string, len(nodes))
	for i, n := range nodes {
		names[i] = n.Name
	}
	c.enqueue(routine, names...)
}

func (c *Controller) enqueue(priority int, nodes ...string) {
	if len(nodes) > 0 {
		c.queue.AddWithOpts(priorityqueue.AddOpts{Priority: &priority}, nodes...)
	}
}

func (c *Controller) nodesIn(set map[string]bool) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Collect(maps.Keys(set))
}

func (c *Controller) mark(set map[string]bool, node string, in bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if set[node] = true; !in {
		delete(set, node)
	}
}

// Stuck fails if a pass has far outlasted its time limit.
func (c *Controller) Stuck() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for node, began := range c.working {
		if took := time.Since(began); took > 5*requestTimeout {
			return fmt.Errorf("the pass for Node %s has run for %s", node, took.Round(time.Second))
		}
	}
	return nil
}

// begin notes a pass for Stuck, until the returned function is called.
func (c *Controller) begin(node string) (end func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.working[node] = time.Now()
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.working, node)
	}
}
