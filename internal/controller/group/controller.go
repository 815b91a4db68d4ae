package group

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/wake"
)

// Controller serves the groups of its own namespace.
type Controller struct {
	store       *cluster.Store
	decider     *decide.Decider
	client      rest.Interface
	resource    mirror.Resource
	events      record.EventRecorder
	clock       clock.Clock
	evaluations prometheus.Counter
	updates     prometheus.Counter

	changed wake.Signal
	mu      sync.Mutex
	inbox   inbox

	groups map[string]*group
	// revisit holds the nodes whose features change with time alone.
	revisit map[string]time.Time
}

// inbox is what has changed since the last pass.
type inbox struct {
	nodes sets.Set[string]
	// objects has nil for one that has gone. With whole set, so has every one that it lacks.
	objects map[string]*object
	whole   bool
}

func newInbox() inbox { return inbox{nodes: sets.New[string](), objects: map[string]*object{}} }

// New returns a Controller. The client is one from mirror.NewClient.
func New(store *cluster.Store, client rest.Interface, events record.EventRecorder, clock clock.Clock, registry prometheus.Registerer) *Controller {
	c := &Controller{
		store: store, decider: decide.New(store.Policy()), client: client, events: events, clock: clock,
		resource: cluster.NodeFeatureGroup.Resource().In(store.Policy().Namespace),
		changed:  wake.NewSignal(), inbox: newInbox(), groups: map[string]*group{}, revisit: map[string]time.Time{},
		evaluations: prometheus.NewCounter(prometheus.CounterOpts{Name: "earmark_group_evaluations_total", Help: "Evaluations of one group for one node."}),
		updates: prometheus.NewCounter(prometheus.CounterOpts{
			Name: "nfd_master_node_feature_group_update_requests_total", Help: "Requests to write a group's status.",
		}),
	}
	registry.MustRegister(c.evaluations, c.updates)
	return c
}

// Run keeps the groups until ctx ends. The store must be whole, and only the leader may call it.
func (c *Controller) Run(ctx context.Context) {
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { c.follow(ctx) })
	for ctx.Err() == nil {
		wake.Sleep(ctx, c.clock, c.pass(ctx), c.changed)
	}
}

func (c *Controller) post(change func(*inbox)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.inbox)
	c.changed.Raise()
}

// follow fills the inbox.
func (c *Controller) follow(ctx context.Context) {
	c.store.Subscribe(func(change cluster.Change) {
		if change.Topic == cluster.NodeChanged || change.Topic == cluster.FeaturesChanged {
			c.post(func(in *inbox) { in.nodes.Insert(change.Node) })
		}
	})
	sink := mirror.Sink[*object]{
		Put:    func(o *object) { c.post(func(in *inbox) { in.objects[o.Name] = o }) },
		Remove: func(o *object) { c.post(func(in *inbox) { in.objects[o.Name] = nil }) },
		Replace: func(all []*object) {
			c.post(func(in *inbox) {
				in.objects, in.whole = map[string]*object{}, true
				for _, o := range all {
					in.objects[o.Name] = o
				}
			})
		},
	}
	c.store.FollowCRD(ctx, cluster.NodeFeatureGroup, func(ctx context.Context, crd cluster.CRD) {
		sink.Replace(nil)
		if crd.Missing == "" {
			mirror.New(mirror.JSON(c.client, c.resource, func(o *object) *object { return o }), sink).Run(ctx)
		}
	})
}

// pass works through the inbox, and returns when there is more to do even without news, or zero.
func (c *Controller) pass(ctx context.Context) (next time.Time) {
	c.mu.Lock()
	in := c.inbox
	c.inbox = newInbox()
	c.mu.Unlock()
	now := c.clock.Now()
	for node, at := range c.revisit {
		if !at.After(now) {
			in.nodes.Insert(node)
			delete(c.revisit, node)
		}
	}

	fresh := c.observe(in)
	if len(fresh) > 0 {
		others := sets.New[string]()
		for _, node := range c.store.Nodes() {
			others.Insert(node.Name)
		}
		for _, g := range fresh {
			others.Insert(g.members.UnsortedList()...) // A member may have gone.
		}
		for node := range others.Difference(in.nodes) {
			c.evaluate(node, fresh, now)
		}
	}
	for node := range in.nodes {
		c.evaluate(node, c.groups, now)
	}

	for _, g := range c.groups {
		if c.flush(ctx, g); g.touched {
			next = wake.Sooner(next, g.writeAfter)
		}
	}
	for _, at := range c.revisit {
		next = wake.Sooner(next, at)
	}
	return next
}

// observe takes in the changed objects, and returns the groups whose rules are new.
func (c *Controller) observe(in inbox) map[string]*group {
	for name, g := range c.groups {
		if o, changed := in.objects[name]; (changed || in.whole) && (o == nil || o.UID != g.uid) {
			delete(c.groups, name)
		}
	}
	fresh := map[string]*group{}
	for name, o := range in.objects {
		if o == nil {
			continue
		}
		if c.groups[name] == nil {
			c.groups[name] = newGroup(o)
		}
		if g := c.groups[name]; g.observe(o) {
			fresh[name] = g
			c.warnOfProblems(g)
		}
	}
	return fresh
}

func (c *Controller) evaluate(node string, groups map[string]*group, now time.Time) {
	if len(groups) == 0 {
		return
	}
	in, exists := c.store.Input(node, now)
	if !exists {
		for _, g := range groups {
			g.set(node, false)
		}
		return
	}
	// Nothing can be told of a node that nobody reports on, or whose record is from a later release.
	if len(in.Objects) == 0 {
		return
	}
	features, until, err := c.decider.Features(in)
	if err != nil {
		return
	}
	if !until.IsZero() {
		c.revisit[node] = until
	}
	for _, g := range groups {
		c.evaluations.Inc()
		for _, fault := range g.judge(node, features) {
			c.warn(g, reasonRuleFailed, fault.Rule.Name, "rule "+fault.Rule.Name+" on node "+node+": "+fault.Cause.Text)
		}
	}
}
