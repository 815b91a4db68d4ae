package gc

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	clocktesting "k8s.io/utils/clock/testing"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/testenv"
)

const grace = 5 * time.Minute

// world is a cluster, and a collector with the controller's permissions whose sweeps and clock the test drives.
type world struct {
	*testenv.Cluster
	t         *testing.T
	admin     api
	clock     *clocktesting.FakeClock
	collector *Collector
	// freeze stops the caches, as if their watches lagged.
	freeze func()

	mu       sync.Mutex
	requests []string
	// before runs ahead of each live request, and may fail it.
	before func(request string, r *http.Request) error
}

func newWorld(t *testing.T, c *testenv.Cluster) *world {
	w := &world{Cluster: c, t: t, admin: api{rawClient(t, c.Config)}, clock: clocktesting.NewFakeClock(time.Now())}
	t.Cleanup(w.empty)
	config := c.As(t, "controller").Config
	clients, err := cluster.NewClients(config)
	testenv.Must(t, err)
	p, err := policy.New(policy.Settings{Config: policy.DefaultConfig(), Namespace: testenv.Namespace})
	testenv.Must(t, err)
	store := cluster.NewStore(p)

	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return testenv.RoundTripper(func(r *http.Request) (*http.Response, error) {
			request := r.Method + " " + path.Base(r.URL.Path)
			if selector := r.URL.Query().Get("fieldSelector"); selector != "" {
				request += "?" + selector
			}
			if r.Method == http.MethodGet && !strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata") {
				t.Errorf("%s asks for more than metadata", request)
			}
			w.mu.Lock()
			w.requests = append(w.requests, request)
			before := w.before
			w.mu.Unlock()
			if before != nil {
				if err := before(request, r); err != nil {
					return nil, err
				}
			}
			return next.RoundTrip(r)
		})
	})
	w.collector = New(Options{Interval: time.Hour, Grace: grace}, store, rawClient(t, config), w.clock, prometheus.NewRegistry())

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	w.freeze = func() { cancel(); running.Wait() }
	t.Cleanup(w.freeze)
	watcher := cluster.NewWatcher(store, clients, nil)
	running.Go(func() { watcher.Run(ctx) })
	testenv.Eventually(t, watcher.Err)
	running.Go(func() { w.collector.caches.followTopologies(ctx, clients.Raw) })
	return w
}

func rawClient(t *testing.T, config *rest.Config) rest.Interface {
	client, err := mirror.NewClient(config, nil)
	testenv.Must(t, err)
	return client
}

func collected() []mirror.Resource {
	return []mirror.Resource{cluster.NodeFeature.Metadata(), cluster.FeatureSet.Metadata(), cluster.NodeResourceTopology.Metadata()}
}

func (w *world) each(resources []mirror.Resource, visit func(mirror.Resource, *mirror.Metadata)) {
	for _, r := range resources {
		if err := w.admin.each(context.Background(), r, func(m *mirror.Metadata) { visit(r, m) }); !apierrors.IsNotFound(err) {
			testenv.Must(w.t, err)
		}
	}
}

func (w *world) empty() {
	w.each(append(collected(), core("nodes"), core("pods")), func(r mirror.Resource, m *mirror.Metadata) { w.remove(r.In(m.Namespace), m.Name) })
}

func (w *world) remove(r mirror.Resource, name string) {
	testenv.Must(w.t, w.admin.client.Delete().AbsPath(r.Path(name)).Param("gracePeriodSeconds", "0").Do(context.Background()).Error())
}

// catchUp waits until the caches hold what the API server does.
func (w *world) catchUp() {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		var stored, cached []string
		w.each(collected(), func(_ mirror.Resource, m *mirror.Metadata) { stored = append(stored, m.ResourceVersion) })
		w.each([]mirror.Resource{core("nodes")}, func(_ mirror.Resource, m *mirror.Metadata) { stored = append(stored, m.Name) })
		w.each([]mirror.Resource{core("pods").In(testenv.Namespace)}, func(_ mirror.Resource, m *mirror.Metadata) { stored = append(stored, string(m.UID)) })
		s := w.collector.caches.snapshot()
		cached = s.nodes.UnsortedList()
		for uid := range s.pods {
			cached = append(cached, string(uid))
		}
		for _, o := range s.nodeFeatures {
			cached = append(cached, o.ResourceVersion)
		}
		for _, o := range s.featureSets {
			cached = append(cached, o.version)
		}
		for _, o := range s.topologies {
			cached = append(cached, o.version)
		}
		slices.Sort(stored)
		if slices.Sort(cached); !slices.Equal(stored, cached) {
			return fmt.Errorf("the caches have %v, the API server %v", cached, stored)
		}
		return nil
	})
}

// sweep lets time pass, sweeps, and checks the requests that this took, in any order.
func (w *world) sweep(after time.Duration, want ...string) {
	w.t.Helper()
	w.clock.Step(after)
	w.collector.sweep(w.t.Context())
	w.mu.Lock()
	defer w.mu.Unlock()
	slices.Sort(want)
	if slices.Sort(w.requests); !slices.Equal(w.requests, want) {
		w.t.Errorf("made the requests %q, want %q", w.requests, want)
	}
	w.requests = nil
}

// notice starts the grace of all that is garbage.
func (w *world) notice() {
	w.t.Helper()
	w.catchUp()
	w.sweep(0)
}

// on runs something in the middle of a sweep, just ahead of a request.
func (w *world) on(request string, do func()) {
	w.before = func(got string, _ *http.Request) error {
		if got == request {
			do()
		}
		return nil
	}
}

func (w *world) remaining(want ...string) error {
	var names []string
	w.each(collected(), func(_ mirror.Resource, m *mirror.Metadata) { names = append(names, m.Name) })
	slices.Sort(want)
	if slices.Sort(names); !slices.Equal(names, want) {
		return fmt.Errorf("%q remain, want %q", names, want)
	}
	return nil
}

func (w *world) left(want ...string) {
	w.t.Helper()
	testenv.Must(w.t, w.remaining(want...))
}

func (w *world) nodes(names ...string) {
	for _, name := range names {
		w.Apply(w.t, "{apiVersion: v1, kind: Node, metadata: {name: "+name+"}}")
	}
}

// exporter creates a pod, and returns its name and the annotation that names it.
func (w *world) exporter(node string) (name, annotation string) {
	pod := w.AsPodOn(w.t, "topology", node).Pod
	return pod.Name, pod.Namespace + "/" + string(pod.UID)
}

func (w *world) removePod(name string) { w.remove(core("pods").In(testenv.Namespace), name) }

func pair(key, value string) string {
	if value == "" {
		return "{}"
	}
	return fmt.Sprintf("{%s: %q}", key, value)
}

func (w *world) topology(name, pod string) {
	w.Apply(w.t, fmt.Sprintf("{apiVersion: topology.node.k8s.io/v1alpha2, kind: NodeResourceTopology, metadata: {name: %s, annotations: %s}, zones: []}",
		name, pair("nfd.node.kubernetes.io/owner-pod", pod)))
}

func (w *world) nodeFeature(namespace, name, node, sets string) {
	w.Apply(w.t, fmt.Sprintf("{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeature, metadata: {namespace: %s, name: %s, labels: %s, annotations: %s}, spec: {}}",
		namespace, name, pair("nfd.node.kubernetes.io/node-name", node), pair("earmark.dev/sets", sets)))
}

func (w *world) featureSet(namespace, name string) {
	w.Apply(w.t, fmt.Sprintf("{apiVersion: earmark.dev/v1alpha1, kind: FeatureSet, metadata: {namespace: %s, name: %s}, spec: {feature: a.b, content: '{}'}}", namespace, name))
}
