package rig

import (
	"context"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"earmark.dev/earmark/internal/testenv"
)

// Where the API server keeps each kind.
const (
	NodeKeys        = "/registry/minions/"
	NodeFeatureKeys = "/registry/nfd.k8s-sigs.io/nodefeatures/"
	FeatureSetKeys  = "/registry/earmark.dev/featuresets/"
)

// Etcd connects to a cluster's store until the test ends.
func Etcd(t testenv.TB, cluster *testenv.Cluster) *clientv3.Client {
	t.Helper()
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{cluster.EtcdURL}})
	testenv.Must(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// Revision is the store's latest revision.
func Revision(t testenv.TB, etcd *clientv3.Client) int64 {
	t.Helper()
	answer, err := etcd.Get(context.Background(), "/", clientv3.WithCountOnly())
	testenv.Must(t, err)
	return answer.Header.Revision
}

// WatchNodes calls see with every version of every Node that is stored from now on, in order, whatever happens
// to the API server. The test fails if the watch loses its place.
func WatchNodes(t testenv.TB, etcd *clientv3.Client, see func(node *corev1.Node, revision int64)) {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	answers := etcd.Watch(ctx, NodeKeys, clientv3.WithPrefix(), clientv3.WithRev(Revision(t, etcd)+1), clientv3.WithFilterDelete())
	var watching sync.WaitGroup
	t.Cleanup(func() { cancel(); watching.Wait() })
	watching.Go(func() {
		for answer := range answers {
			if err := answer.Err(); err != nil && ctx.Err() == nil {
				t.Fatalf("the watch on Nodes lost its place: %v", err)
			}
			for _, event := range answer.Events {
				node := &corev1.Node{}
				_, _, err := scheme.Codecs.UniversalDeserializer().Decode(event.Kv.Value, nil, node)
				testenv.Must(t, err)
				see(node, event.Kv.ModRevision)
			}
		}
	})
}
