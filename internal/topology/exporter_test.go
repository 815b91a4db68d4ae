package topology

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	nrt "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/topology/owner"
)

func startCluster(t testing.TB) *testenv.Cluster {
	c := testenv.Start(t, testenv.Options{Schemes: []func(*runtime.Scheme) error{nrt.AddToScheme}})
	c.InstallChart(t, "topologyUpdater.enable=true")
	return c
}

// rig is a Node with a fixture host and a kubelet. The test makes the exporter's passes, on a clock of its own.
type rig struct {
	t        *testing.T
	cluster  *testenv.Cluster
	node     *corev1.Node
	root     string
	kubelet  *kubeletServer
	pod      owner.Pod
	exporter *exporter
	now      time.Time

	mu       sync.Mutex
	requests []string
	down     bool
}

func newRig(t *testing.T, c *testenv.Cluster, name string, h host) *rig {
	r := &rig{t: t, cluster: c, root: h.write(t), now: time.Now()}
	r.kubelet = startKubelet(t, r.root, h)
	r.register(name)
	r.start(c.AsPodOn(t, "topology", name))
	return r
}

func (r *rig) register(name string) {
	r.node = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	testenv.Must(r.t, r.cluster.Client.Create(r.t.Context(), r.node))
}

func parseOptions(t *testing.T, args ...string) *options {
	var o options
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	o.register(flags)
	testenv.Must(t, flags.Parse(args))
	testenv.Must(t, o.complete())
	return &o
}

func (r *rig) start(as testenv.Identity) {
	config := rest.CopyConfig(as.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return testenv.RoundTripper(func(request *http.Request) (*http.Response, error) {
			r.mu.Lock()
			down := r.down
			if !request.URL.Query().Has("fieldSelector") { // The mirror's own.
				r.requests = append(r.requests, request.Method)
			}
			r.mu.Unlock()
			if down {
				return nil, errors.New("the API server is down")
			}
			return next.RoundTrip(request)
		})
	})
	r.pod = owner.Pod{Namespace: testenv.Namespace, UID: as.Pod.UID}
	o := parseOptions(r.t, "-host-root", r.root, "-config", filepath.Join(r.root, "updater.conf"))
	var err error
	r.exporter, err = assemble(r.t.Context(), o, environment{node: r.node.Name, pod: r.pod, cluster: config}, io.Discard, prometheus.NewRegistry())
	testenv.Must(r.t, err)
}

// pass is one second of the exporter's life.
func (r *rig) pass() error {
	r.now = r.now.Add(scanPeriod)
	err := r.exporter.pass(r.t.Context(), r.now)
	r.exporter.record(err, r.now)
	return err
}

// made returns the methods of the requests since the last call.
func (r *rig) made() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	made := strings.Join(r.requests, " ")
	r.requests = nil
	return made
}

func (r *rig) setDown(down bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.down = down
}

func readTopology(c *testenv.Cluster, name string) (*nrt.NodeResourceTopology, error) {
	var object nrt.NodeResourceTopology
	return &object, c.Client.Get(context.Background(), client.ObjectKey{Name: name}, &object)
}

func contentOf(o *nrt.NodeResourceTopology) content {
	return content{TopologyPolicies: o.TopologyPolicies, Zones: o.Zones, Attributes: o.Attributes}
}

func shows(c *testenv.Cluster, name, want string) error {
	object, err := readTopology(c, name)
	if got := fmt.Sprint(summary(contentOf(object)), object.Attributes); err == nil && !strings.Contains(got, want) {
		return fmt.Errorf("got %s, want %s in it", got, want)
	}
	return err
}

// caughtUp waits until the exporter's watch has seen the stored object, and returns that.
func (r *rig) caughtUp() (object *nrt.NodeResourceTopology) {
	r.t.Helper()
	testenv.Eventually(r.t, func() (err error) {
		object, err = readTopology(r.cluster, r.node.Name)
		seen := ""
		if live := r.exporter.sink.(*publisher).live.Load(); live != nil {
			seen = live.ResourceVersion
		}
		if seen != object.ResourceVersion {
			return errors.New("the watch is behind")
		}
		return client.IgnoreNotFound(err)
	})
	return object
}

// settle passes until the object shows want and is this exporter's.
func (r *rig) settle(want string) {
	r.t.Helper()
	testenv.Eventually(r.t, func() error {
		if err := errors.Join(r.pass(), shows(r.cluster, r.node.Name, want)); err != nil {
			return err
		}
		object := r.caughtUp()
		owners := []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: r.node.Name, UID: r.node.UID}}
		if !slices.Equal(object.OwnerReferences, owners) || object.Annotations[owner.Annotation] != "earmark/"+string(r.pod.UID) {
			return fmt.Errorf("got the owners %v and %v", object.OwnerReferences, object.Annotations)
		}
		return nil
	})
	r.made()
}

// step checks that one pass, with these requests, makes the object show want.
func (r *rig) step(requests, want string) {
	r.t.Helper()
	testenv.Must(r.t, r.pass())
	if made := r.made(); made != requests {
		r.t.Errorf("made the requests %q, want %q", made, requests)
	}
	testenv.Must(r.t, shows(r.cluster, r.node.Name, want))
	r.caughtUp()
}

func TestExporter(t *testing.T) {
	c := startCluster(t)
	const busy, idle = "cpu=8/6/4 example.com/gpu=2/2/1", "cpu=8/6/6 example.com/gpu=2/2/2"
	released := twoSockets()
	released.pods = nil

	t.Run("waits for the CRD", func(t *testing.T) {
		r := newRig(t, c, "early", twoSockets())
		testenv.Eventually(t, func() error {
			if err := r.pass(); err == nil || !strings.Contains(err.Error(), "CRD is not installed") {
				return fmt.Errorf("got %w", err)
			}
			return nil
		})
		if r.exporter.ready(r.now) == nil {
			t.Error("ready without an object")
		}
		c.InstallCRDs(t)
		r.settle(busy)
	})
	c.InstallCRDs(t)

	t.Run("writes each change in one pass and one request, and nothing else", func(t *testing.T) {
		r := newRig(t, c, "steady", twoSockets())
		r.settle(busy)
		for range 130 {
			r.step("", busy)
		}
		r.kubelet.become(released)
		r.step("PATCH", idle)
		r.kubelet.become(twoSockets())
		r.step("PATCH", busy)

		late := twoSockets()
		late.allocatable.Devices = append(late.allocatable.Devices, devices(nic, "vf", 1))
		r.kubelet.become(late)
		r.step("PATCH", "example.com/nic=1/1/1")
	})

	t.Run("a restarted container writes nothing, and a new pod claims the object", func(t *testing.T) {
		r := newRig(t, c, "rolled", twoSockets())
		as := c.AsPodOn(t, "topology", "rolled")
		r.settle(busy)
		r.start(as)
		r.caughtUp()
		r.step("GET PATCH", busy)
		r.start(as)
		r.caughtUp()
		r.step("GET", busy)
		r.settle(busy)
	})

	t.Run("survives a restart of the kubelet, and is not ready meanwhile", func(t *testing.T) {
		r := newRig(t, c, "restarted", twoSockets())
		r.settle(busy)
		r.kubelet.server.Stop()
		for range 6 {
			testenv.Must(t, r.exporter.ready(r.now))
			_ = r.pass()
		}
		if err := r.exporter.ready(r.now); err == nil || !strings.Contains(err.Error(), r.kubelet.socket) {
			t.Errorf("readiness gave %v", err)
		}
		testenv.Must(t, r.exporter.alive(r.now))
		testenv.Must(t, shows(c, "restarted", busy))

		writeFile(t, filepath.Join(r.root, kubeletConfigFile), kubeletConfig("restricted"))
		startKubelet(t, r.root, released)
		r.settle("{topologyManagerPolicy restricted}")
		r.step("", idle)
		testenv.Must(t, r.exporter.ready(r.now))
	})

	t.Run("follows its configuration file, and keeps the last good one", func(t *testing.T) {
		r := newRig(t, c, "configured", twoSockets())
		r.settle(busy)
		const want = "node-1:21 hugepages-1Gi"
		writeFile(t, filepath.Join(r.root, "updater.conf"), "excludeList:\n  '*': [cpu]\n  configured: ["+gpu+"]\n  other: [hugepages-1Gi]\n")
		r.now = r.now.Add(time.Minute)
		r.step("PATCH", want)
		writeFile(t, filepath.Join(r.root, "updater.conf"), "excludeList: [")
		r.now = r.now.Add(time.Minute)
		r.step("", want)
	})

	t.Run("belongs to a Node that registers again", func(t *testing.T) {
		r := newRig(t, c, "reborn", twoSockets())
		r.settle(busy)
		testenv.Must(t, c.Client.Delete(t.Context(), r.node))
		testenv.Must(t, c.Client.Delete(t.Context(), r.caughtUp()))
		r.caughtUp()
		if err, made := r.pass(), r.made(); err == nil || made != "GET" {
			t.Errorf("without a Node: %v after %q", err, made)
		}
		r.register("reborn")
		r.settle(busy)
	})

	t.Run("retries a failed write, ever more slowly", func(t *testing.T) {
		r := newRig(t, c, "cut-off", twoSockets())
		r.settle(busy)
		r.setDown(true)
		r.kubelet.become(released)
		for range 60 {
			_ = r.pass()
		}
		if tries := len(strings.Fields(r.made())); tries < 3 || tries > 8 || r.exporter.ready(r.now) == nil {
			t.Errorf("%d tries in a minute; readiness gave %v", tries, r.exporter.ready(r.now))
		}
		r.setDown(false)
		r.settle(idle)
	})

	t.Run("takes over another writer's object, but does not race it", func(t *testing.T) {
		r := newRig(t, c, "contested", twoSockets())
		theirs := `
apiVersion: topology.node.k8s.io/v1alpha2
kind: NodeResourceTopology
metadata:
  name: contested
  labels: {team: ml}
  ownerReferences: [{apiVersion: v1, kind: Namespace, name: nfd, uid: 0b5c1f0e-6f0d-4c59-9d0b-3d1f6f1c2a77}]
zones: []`
		for range 60 {
			c.Apply(t, theirs)
			r.caughtUp()
			_ = r.pass()
		}
		if writes := strings.Count(r.made(), "PATCH"); writes < 3 || writes > 8 {
			t.Errorf("%d writes in a minute", writes)
		}
		r.settle(busy)
		if labels := r.caughtUp().Labels; labels["team"] != "ml" {
			t.Errorf("got the labels %v", labels)
		}
	})

	t.Run("the program", func(t *testing.T) { testProgram(t, c) })
}
