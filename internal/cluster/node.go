package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/cache"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
)

// Node is the part of a Node that decisions read. It never changes.
type Node struct {
	Name                string
	UID                 types.UID
	ResourceVersion     string
	Labels, Annotations feature.Pairs

	created    int64
	providerID string
	taints     []corev1.Taint
	resources  corev1.ResourceList
	conditions []corev1.NodeCondition
	info       unique.Handle[nodeInfo]
}

type nodeInfo struct{ architecture, system, image, kernel, kubelet, runtime string }

// Nodes lists and watches Nodes that match a field selector.
func (c Clients) Nodes(selector fields.Selector, shrink func(*corev1.Node) *Node) mirror.Source[*Node] {
	return mirror.Typed("nodes", cache.NewListWatchFromClient(c.Core.RESTClient(), "nodes", "", selector), shrink)
}

// ShrinkNode drops all that a kubelet updates by itself: its conditions, its resources, heartbeats and images.
func ShrinkNode(n *corev1.Node) *Node { return shrink(n, &Node{}) }

// shrinkNode is quick for most events: a kubelet's status update, and the echo of a write.
func (s *Store) shrinkNode(n *corev1.Node) *Node { return shrink(n, cmp.Or(s.Node(n.Name), &Node{})) }

func shrink(n *corev1.Node, old *Node) *Node {
	i := n.Status.NodeInfo
	small := &Node{
		Name: n.Name, UID: n.UID, ResourceVersion: n.ResourceVersion,
		Labels: old.Labels.Renew(n.Labels), Annotations: old.Annotations.Renew(n.Annotations),
		created: n.CreationTimestamp.Unix(), providerID: n.Spec.ProviderID, taints: n.Spec.Taints,
		info: unique.Make(nodeInfo{i.Architecture, i.OperatingSystem, i.OSImage, i.KernelVersion, i.KubeletVersion, i.ContainerRuntimeVersion}),
	}
	for name, quantity := range n.Status.Capacity {
		if strings.Contains(string(name), "/") {
			if small.resources == nil {
				small.resources = corev1.ResourceList{}
			}
			small.resources[name] = quantity
		}
	}
	for _, c := range n.Status.Conditions {
		if policy.Reserved(nodeplan.Key{Kind: nodeplan.Condition, Name: string(c.Type)}) == nil {
			c.LastHeartbeatTime = metav1.Time{}
			small.conditions = append(small.conditions, c)
		}
	}
	return small
}

// Expand returns the Node as decisions and plans take it. The caller must not change it.
func (n *Node) Expand() *corev1.Node {
	i := n.info.Value()
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: n.Name, UID: n.UID, ResourceVersion: n.ResourceVersion, CreationTimestamp: metav1.Unix(n.created, 0),
			Labels: n.Labels.Map(), Annotations: n.Annotations.Map(),
		},
		Spec: corev1.NodeSpec{ProviderID: n.providerID, Taints: n.taints},
		Status: corev1.NodeStatus{Capacity: n.resources, Conditions: n.conditions, NodeInfo: corev1.NodeSystemInfo{
			Architecture: i.architecture, OperatingSystem: i.system, OSImage: i.image, KernelVersion: i.kernel, KubeletVersion: i.kubelet, ContainerRuntimeVersion: i.runtime,
		}},
	}
}

func (n *Node) sameContent(o *Node) bool {
	return n.UID == o.UID && n.info == o.info && n.providerID == o.providerID && n.Labels.Equal(o.Labels) && n.Annotations.Equal(o.Annotations) &&
		maps.EqualFunc(n.resources, o.resources, resource.Quantity.Equal) &&
		slices.EqualFunc(n.taints, o.taints, func(a, b corev1.Taint) bool { return a.MatchTaint(&b) && a.Value == b.Value }) &&
		slices.EqualFunc(n.conditions, o.conditions, func(a, b corev1.NodeCondition) bool {
			return a.Type == b.Type && a.Status == b.Status && a.Reason == b.Reason && a.Message == b.Message
		})
}

func (n *Node) newerThan(o *Node) bool {
	order, err := resourceversion.CompareResourceVersion(n.ResourceVersion, o.ResourceVersion)
	return err != nil || order > 0
}

// Node returns a Node, or nil.
func (s *Store) Node(name string) *Node {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.nodes[name]
}

// Nodes returns all Nodes, in no order.
func (s *Store) Nodes() []*Node {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.nodes))
}

// Fleet is the number of Nodes.
func (s *Store) Fleet() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.nodes)
}

// Refresh takes in a Node that the caller has just read or written. Nobody is told:
// the caller acts on it, and the watch's copy of it will then be no news.
func (s *Store) Refresh(node *corev1.Node) {
	n := s.shrinkNode(node)
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.nodes[n.Name]; old != nil && old.UID == n.UID && n.newerThan(old) {
		s.nodes[n.Name] = n
	}
}

// NodeSink fills the store with Nodes.
func (s *Store) NodeSink() mirror.Sink[*Node] {
	put := func(n *Node, tell func(Change)) {
		old := s.nodes[n.Name]
		s.nodes[n.Name] = n
		if old == nil || !old.sameContent(n) {
			tell(Change{Topic: NodeChanged, Node: n.Name})
		}
	}
	sink := keyedSink(s, s.nodes, func(n *Node) string { return n.Name }, put, func(n *Node, tell func(Change)) {
		delete(s.nodes, n.Name)
		tell(Change{Topic: NodeChanged, Node: n.Name})
	})
	sink.Put = func(n *Node) {
		s.update(false, func(tell func(Change)) {
			if old := s.nodes[n.Name]; old == nil || old.UID != n.UID || n.newerThan(old) {
				put(n, tell)
			}
		})
	}
	return sink
}
