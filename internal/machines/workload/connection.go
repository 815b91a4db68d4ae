// Package workload connects to one workload cluster, and keeps a compact copy of its Nodes.
package workload

import (
	"context"
	"fmt"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/utils/clock"

	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/store"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/nodewrite"
)

// The reasons of a connection's state.
const (
	Connecting   = "Connecting"
	Connected    = "Connected"
	Unreachable  = "Unreachable"
	Unauthorized = "Unauthorized"
)

const (
	probeTimeout = 5 * time.Second
	// failuresToDrop is how many probes in a row may fail before the watch is given up.
	failuresToDrop = 5
	// pageSize is small because every cluster is listed at once at start-up, and a page is held whole.
	pageSize = 100
)

// Options are the same for every connection.
type Options struct {
	UserAgent, FieldManager string
	QPS                     float64
	Burst                   int
	// ProbeEvery is the time between probes. A dropped connection is tried again within three times as long.
	ProbeEvery time.Duration
}

// Connection is the way to one cluster, with one set of credentials.
type Connection struct {
	// Nodes is grouped by provider ID. It means nothing unless the state is Connected.
	Nodes  *store.Store[*Node]
	Writer *nodewrite.Writer

	client       corev1client.NodeInterface
	source       mirror.Source[*Node]
	probeEvery   time.Duration
	stateChanged func()

	mu    sync.Mutex
	state capi.Notice
}

// New returns a Connection that is not running yet. The two functions are called after each change.
func New(config *rest.Config, options Options, nodeChanged func(before, after *Node), stateChanged func()) (*Connection, error) {
	config = rest.CopyConfig(config)
	config.UserAgent, config.QPS, config.Burst = options.UserAgent, float32(options.QPS), options.Burst
	config.ContentType = runtime.ContentTypeProtobuf
	core, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	source := mirror.Typed("nodes", cache.NewListWatchFromClient(core.RESTClient(), "nodes", "", fields.Everything()), Compact)
	source.PageSize = pageSize
	return &Connection{
		Nodes:  store.New(func(n *Node) []string { return []string{n.ProviderID} }, nodeChanged),
		Writer: nodewrite.New(core.Nodes(), options.FieldManager, clock.RealClock{}),
		client: core.Nodes(), source: source, probeEvery: options.ProbeEvery, stateChanged: stateChanged,
		state: capi.Notice{Reason: Connecting, Message: "Connecting to the workload cluster"},
	}, nil
}

// State says whether the cluster can be read.
func (c *Connection) State() capi.Notice {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// setState keeps an outage's first message, because later ones differ in nothing but port numbers.
func (c *Connection) setState(err error) {
	state := capi.Notice{Reason: Connected}
	if apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		state = capi.Noticef(Unauthorized, "The workload cluster refuses the kubeconfig's credentials: %v", err)
	} else if err != nil {
		state = capi.Noticef(Unreachable, "Cannot read the workload cluster's Nodes: %v", err)
	}
	c.mu.Lock()
	changed := c.state.Reason != state.Reason
	if changed {
		c.state = state
	}
	c.mu.Unlock()
	if changed {
		c.stateChanged()
	}
}

// Run keeps the connection up until ctx ends.
func (c *Connection) Run(ctx context.Context) {
	for pause := c.probeEvery / 10; ; pause = min(2*pause, 3*c.probeEvery) {
		if err := c.Probe(ctx); err == nil {
			c.watch(ctx)
		} else if ctx.Err() == nil {
			c.setState(err)
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

// watch mirrors the Nodes until the cluster has stopped answering.
func (c *Connection) watch(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	nodes := mirror.New(c.source, c.Nodes.Sink())
	var running sync.WaitGroup
	running.Go(func() { nodes.Run(ctx) })
	defer running.Wait()
	defer cancel()

	probes := time.NewTicker(c.probeEvery)
	defer probes.Stop()
	for synced, failures := nodes.Synced(), 0; failures < failuresToDrop; {
		select {
		case <-ctx.Done():
			return
		case <-synced:
			synced = nil
			c.setState(nil)
		case <-probes.C:
			err := c.Probe(ctx)
			if failures++; err == nil {
				failures, err = 0, nodes.Err()
			}
			if ctx.Err() != nil {
				return
			}
			if c.setState(err); apierrors.IsUnauthorized(err) {
				return
			}
		}
	}
}

// Probe makes the cheapest request that shows that Nodes can be listed.
func (c *Connection) Probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	_, err := c.client.List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=earmark-probe", ResourceVersion: "0"})
	return err
}

// Read returns a Node as it is now, or nil if there is none.
func (c *Connection) Read(ctx context.Context, name string) (*Node, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	node, err := c.client.Get(ctx, name, metav1.GetOptions{})
	// A proxy with no API server behind it says 404 too, but not in the API server's words.
	if apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading Node %s: %w", name, err)
	}
	return Compact(node), nil
}

// ReadAll returns every Node as it is now.
func (c *Connection) ReadAll(ctx context.Context) ([]*Node, error) { return c.source.List(ctx) }

// Wrote tells the copy of a Node that the Writer has returned.
func (c *Connection) Wrote(node *corev1.Node) { c.Nodes.Wrote(Compact(node)) }

// Refused reports whether the cluster heard a request and turned it down.
func Refused(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}
