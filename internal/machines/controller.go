package machines

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/machines/presence"
	"earmark.dev/earmark/internal/machines/provider"
	"earmark.dev/earmark/internal/mirror"
)

// controller holds what all Clusters share, and keeps a loop for each.
type controller struct {
	caches
	options   options
	rest      rest.Interface
	client    client.Client
	sink      record.EventSink
	events    record.EventRecorder
	detector  *presence.Detector
	providers *provider.Tracker
	metrics   *metrics

	mu sync.Mutex
	// start begins a loop. It is nil unless this process is at work.
	start func(types.NamespacedName) *loop
	loops map[types.NamespacedName]*loop
}

func newController(config *rest.Config, o options, registry prometheus.Registerer) (*controller, error) {
	scheme := runtime.NewScheme()
	if err := clusterv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	c := &controller{options: o, metrics: newMetrics(registry), loops: map[types.NamespacedName]*loop{}}
	if c.rest, err = mirror.NewClient(config, httpClient); err != nil {
		return nil, err
	}
	if c.client, err = client.New(config, client.Options{Scheme: scheme, HTTPClient: httpClient, FieldOwner: name}); err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	c.sink = &corev1client.EventSinkImpl{Interface: core.Events("")}
	c.detector = presence.NewDetector(c.rest, presence.Choice(o.mode))
	c.makeCaches()
	return c, nil
}

// watch begins to fill the caches, so that a standby is warm.
func (c *controller) watch(ctx context.Context) {
	c.detector.Start(ctx)
	c.providers = provider.Start(ctx, c.rest, c.options.namespace, c.providerObjectChanged, c.everythingChanged)
	for _, m := range c.mirrors {
		go m.Run(ctx)
	}
}

func (c *controller) ready() error {
	for _, m := range c.mirrors {
		if err := m.Err(); err != nil {
			return fmt.Errorf("%w (Cluster API's CRDs must be installed, and serve v1beta2)", err)
		}
	}
	if !c.detector.Settled() {
		return errors.New("still looking for Cluster API's manager")
	}
	return nil
}

// run works until ctx ends, and returns once nothing is writing any more.
func (c *controller) run(ctx context.Context) error {
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(c.sink)
	c.events = broadcaster.NewRecorder(c.client.Scheme(), corev1.EventSource{Component: name})
	if wait.PollUntilContextCancel(ctx, 20*time.Millisecond, true, func(context.Context) (bool, error) { return c.ready() == nil, nil }) != nil {
		return nil
	}

	var workers sync.WaitGroup
	c.setStart(func(key types.NamespacedName) *loop { return startLoop(ctx, c, key, &workers) })
	defer workers.Wait()
	defer c.setStart(nil)

	// Each write asks for the mode afresh. This only starts the work that a change of mode calls for, such as a Lease running out.
	var mode presence.Mode
	wait.UntilWithContext(ctx, func(context.Context) {
		if current := c.detector.Mode(); !current.Equal(mode) {
			mode = current
			klog.InfoS(mode.Message, "mode", mode.Reason)
			c.metrics.mode.Reset()
			c.metrics.mode.WithLabelValues(mode.Reason).Set(1)
			c.everythingChanged()
		}
	}, 250*time.Millisecond)
	return nil
}

func (c *controller) setStart(start func(types.NamespacedName) *loop) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.start = start
}

// with calls do with a Cluster's loop, if there is any work to be done for that Cluster.
func (c *controller) with(key types.NamespacedName, do func(*loop)) {
	c.mu.Lock()
	l := c.loops[key]
	if l == nil && c.start != nil && c.serves(key) {
		l = c.start(key)
		c.loops[key] = l
	}
	c.mu.Unlock()
	if l != nil {
		do(l)
	}
}

// serves reports whether the Cluster is in scope or, if it does not exist, whether any check names it.
func (c *controller) serves(key types.NamespacedName) bool {
	if cluster := c.clusters.Get(key.Namespace, key.Name); cluster != nil {
		return c.inScope(cluster)
	}
	return len(c.checks.Group(key.String())) > 0
}

func (c *controller) inScope(obj metav1.Object) bool {
	return c.options.watchFilter == "" || obj.GetLabels()[clusterv1.WatchLabel] == c.options.watchFilter
}

// retire ends a loop that has nothing left to serve.
func (c *controller) retire(l *loop) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.serves(l.key) && c.loops[l.key] == l {
		delete(c.loops, l.key)
		l.stop()
	}
}

func (c *controller) everythingChanged() {
	keys := map[types.NamespacedName]bool{}
	for _, cluster := range c.clusters.All() {
		keys[clusterKey(cluster, cluster.Name)] = true
	}
	for _, check := range c.checks.All() {
		keys[clusterKey(check, check.Spec.ClusterName)] = true
	}
	for key := range keys {
		c.with(key, (*loop).everythingChanged)
	}
}
