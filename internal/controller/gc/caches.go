package gc

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/wake"
)

// caches is the controller's store, and the metadata of topology objects, which only the collector needs.
type caches struct {
	store   *cluster.Store
	changed wake.Signal

	mu         sync.Mutex
	topologies map[string]topologyObject
}

func newCaches(store *cluster.Store) *caches {
	c := &caches{store: store, changed: wake.NewSignal(), topologies: map[string]topologyObject{}}
	store.Subscribe(func(cluster.Change) { c.changed.Raise() })
	return c
}

func (c *caches) followTopologies(ctx context.Context, client rest.Interface) {
	update := func(change func()) {
		c.mu.Lock()
		defer c.mu.Unlock()
		change()
		c.changed.Raise()
	}
	sink := mirror.Sink[topologyObject]{
		Put:    func(t topologyObject) { update(func() { c.topologies[t.name] = t }) },
		Remove: func(t topologyObject) { update(func() { delete(c.topologies, t.name) }) },
		Replace: func(all []topologyObject) {
			update(func() {
				clear(c.topologies)
				for _, t := range all {
					c.topologies[t.name] = t
				}
			})
		},
	}
	c.store.FollowCRD(ctx, cluster.NodeResourceTopology, func(ctx context.Context, crd cluster.CRD) {
		sink.Replace(nil)
		if crd.Missing == "" {
			mirror.New(mirror.JSON(client, cluster.NodeResourceTopology.Metadata(), topologyOf), sink).Run(ctx)
		}
	})
}

func (c *caches) snapshot() snapshot {
	s := snapshot{namespace: c.store.Policy().Namespace, nodes: sets.New[string](), pods: sets.New[types.UID]()}
	c.mu.Lock()
	s.topologies = slices.Collect(maps.Values(c.topologies))
	c.mu.Unlock()
	// Without the NodeFeatures, nothing says which sets are in use.
	if features, known := c.store.NodeFeatures(); known {
		s.nodeFeatures = features
		for _, set := range c.store.FeatureSets() {
			s.featureSets = append(s.featureSets, object{cluster.FeatureSet, set.Namespace, set.Name, set.UID, set.ResourceVersion})
		}
	}
	for _, node := range c.store.Nodes() {
		s.nodes.Insert(node.Name)
	}
	for _, pod := range c.store.Pods() {
		s.pods.Insert(pod.UID)
	}
	return s
}
