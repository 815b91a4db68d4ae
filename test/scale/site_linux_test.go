package scale

import (
	"context"
	"encoding/json"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
	"earmark.dev/earmark/test/scale/results"
	"earmark.dev/earmark/test/scale/rig"
)

const (
	smallestFleet = 50
	// loaders is how many nodes join at once.
	loaders    = 6
	probeLabel = fleet.Domain + "probe"
	celPrefix  = fleet.Domain + "cel-"
)

// site is a control plane with a fleet on it.
type site struct {
	*testenv.Cluster
	b         *testing.B
	clients   cluster.Clients
	etcd      *clientv3.Client
	fleet     *fleet.Fleet
	size      int
	setting   string
	nodes     *nodeLog
	publisher publisher
	// loaded has the figures of the load, until a result takes them.
	loaded figures
	// serverSpared says that the load was lighter on the API server than real agents are, so that its peak means nothing.
	serverSpared bool
}

func (r *run) newSite(b *testing.B, c *testenv.Cluster, size int, options fleet.Options) *site {
	options.KernelConfigs = r.kernels
	f, err := fleet.New(options)
	testenv.Must(b, err)
	config := rest.CopyConfig(c.Config)
	config.DisableCompression = true
	clients, err := cluster.NewClients(config)
	testenv.Must(b, err)
	s := &site{Cluster: c, b: b, clients: clients, etcd: rig.Etcd(b, c), fleet: f, size: size, setting: r.setting + ", " + f.Kernels()}
	s.nodes = watchNodes(b, s.etcd)
	return s
}

func (s *site) register(i int) {
	_, err := s.clients.Core.Nodes().Create(context.Background(), s.fleet.Node(i), metav1.CreateOptions{FieldManager: "kubelet"})
	testenv.Must(s.b, err)
}

// load gives each node a Node, a pod and a NodeFeature.
func (s *site) load() {
	start, server := time.Now(), cpu(s.b, s.APIServer)
	rig.Each(s.b, s.size, loaders, func(i int) {
		s.register(i)
		s.publisher.join(i, s.AsPodOn(s.b, "agent", fleet.Name(i)))
	})
	s.loaded = figures{results.LoadSeconds: time.Since(start).Seconds(), results.LoadServerCPU: (cpu(s.b, s.APIServer) - server).Seconds()}
	s.loaded[results.StoredBytes] = s.bytesPerNode(rig.NodeFeatureKeys, rig.FeatureSetKeys)
}

// bytesPerNode adds up the keys and values in etcd under these prefixes.
func (s *site) bytesPerNode(prefixes ...string) float64 {
	total := 0
	for _, prefix := range prefixes {
		for from, more := prefix, true; more; {
			page, err := s.etcd.Get(context.Background(), from, clientv3.WithRange(clientv3.GetPrefixRangeEnd(prefix)), clientv3.WithLimit(200))
			testenv.Must(s.b, err)
			for _, kv := range page.Kvs {
				total, from = total+len(kv.Key)+len(kv.Value), string(kv.Key)+"\x00"
			}
			more = page.More
		}
	}
	return float64(total) / float64(s.size)
}

// probe changes node i's NodeFeature, and returns when etcd stored that.
func (s *site) probe(i int, value string) time.Time {
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	changes := s.etcd.Watch(ctx, rig.NodeFeatureKeys+testenv.Namespace+"/"+fleet.Name(i), clientv3.WithCreatedNotify())
	<-changes
	stored := make(chan time.Time)
	go func() {
		defer close(stored)
		if answer := <-changes; len(answer.Events) > 0 {
			stored <- time.Now()
		}
	}()
	s.publisher.probe(i, value)
	at, ok := <-stored
	if !ok {
		s.b.Fatalf("the NodeFeature of %s did not change", fleet.Name(i))
	}
	return at
}

// reset undoes a measurement. No controller may be running.
func (s *site) reset() {
	testenv.Must(s.b, s.Client.Delete(context.Background(), testenv.Decode(s.b, fleet.GPURule(newRule))[0]))
	for _, i := range append(s.changedNodes(), s.waitingNodes()...) {
		s.publisher.probe(i, "")
	}
	rig.Each(s.b, s.size, loaders, func(i int) {
		node := s.fleet.Node(i)
		patch, err := json.Marshal([]replacement{{"replace", "/metadata/labels", node.Labels}, {"replace", "/metadata/annotations", node.Annotations}})
		testenv.Must(s.b, err)
		_, err = s.clients.Core.Nodes().Patch(context.Background(), node.Name, types.JSONPatchType, patch, metav1.PatchOptions{})
		testenv.Must(s.b, err)
	})
	s.nodes.await(s.b, s.names(everyNode), func(n seenNode) bool { return !n.has(fleet.RulesLabel) })
}

type replacement struct {
	Op    string            `json:"op"`
	Path  string            `json:"path"`
	Value map[string]string `json:"value"`
}

func everyNode(int) bool { return true }

func (s *site) names(chosen func(int) bool) []string {
	var names []string
	for i := range s.size {
		if chosen(i) {
			names = append(names, fleet.Name(i))
		}
	}
	return names
}

// seenNode is the latest version of a Node, and when its labels last changed.
type seenNode struct {
	labels, annotations feature.Pairs
	changed             time.Time
	revision            int64
}

func (n seenNode) has(label string) bool { return n.labels.Value(label) != "" }

// nodeLog times Nodes as etcd stores them, which costs the API server nothing.
type nodeLog struct {
	mu    sync.Mutex
	nodes map[string]seenNode
}

func watchNodes(b *testing.B, etcd *clientv3.Client) *nodeLog {
	l := &nodeLog{nodes: map[string]seenNode{}}
	rig.WatchNodes(b, etcd, func(node *corev1.Node, revision int64) {
		seen := seenNode{changed: time.Now(), revision: revision, labels: feature.NewPairs(node.Labels), annotations: feature.NewPairs(node.Annotations)}
		l.mu.Lock()
		defer l.mu.Unlock()
		if old := l.nodes[node.Name]; old.labels.Equal(seen.labels) {
			seen.changed = old.changed
		}
		l.nodes[node.Name] = seen
	})
	return l
}

func (l *nodeLog) get(name string) seenNode {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.nodes[name]
}

func (l *nodeLog) count(names []string, match func(seenNode) bool) (n int) {
	for _, name := range names {
		if match(l.get(name)) {
			n++
		}
	}
	return n
}

// await returns the time of the last change to these Nodes' labels, once all are done.
func (l *nodeLog) await(b *testing.B, names []string, done func(seenNode) bool) (last time.Time) {
	for _, name := range names {
		for start := time.Now(); !done(l.get(name)); time.Sleep(5 * time.Millisecond) {
			if time.Since(start) > 3*testenv.Patience {
				b.Fatalf("gave up waiting for %s, which has %v", name, l.get(name).labels.Map())
			}
		}
		if at := l.get(name).changed; at.After(last) {
			last = at
		}
	}
	return last
}

func having(label string) func(seenNode) bool {
	return func(n seenNode) bool { return n.has(label) }
}
