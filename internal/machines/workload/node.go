package workload

import (
	"maps"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Node is what is kept of a workload cluster's Node. Its labels and annotations are shared with every Node that has the
// same, and are seen only through Expand.
type Node struct {
	metav1.ObjectMeta
	ProviderID string
	Taints     []corev1.Taint
	// Conditions have only their type, status and time of transition.
	Conditions []corev1.NodeCondition
	Info       corev1.NodeSystemInfo

	labels, annotations pairs
}

type pairs []unique.Handle[[2]string]

func pack(m map[string]string) pairs {
	packed := make(pairs, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		packed = append(packed, unique.Make([2]string{key, m[key]}))
	}
	return packed
}

func (p pairs) unpack() map[string]string {
	m := make(map[string]string, len(p))
	for _, pair := range p {
		m[pair.Value()[0]] = pair.Value()[1]
	}
	return m
}

// Compact keeps what sync, verdicts and scale from zero need.
func Compact(n *corev1.Node) *Node {
	node := &Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, UID: n.UID, ResourceVersion: n.ResourceVersion, CreationTimestamp: n.CreationTimestamp},
		ProviderID: n.Spec.ProviderID, Taints: n.Spec.Taints, Info: n.Status.NodeInfo,
		Conditions: make([]corev1.NodeCondition, len(n.Status.Conditions)),
		labels:     pack(n.Labels), annotations: pack(n.Annotations),
	}
	for i, c := range n.Status.Conditions {
		node.Conditions[i] = corev1.NodeCondition{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime}
	}
	return node
}

// Expand returns the Node's metadata and spec, to plan a change with.
func (n *Node) Expand() *corev1.Node {
	node := &corev1.Node{ObjectMeta: n.ObjectMeta, Spec: corev1.NodeSpec{ProviderID: n.ProviderID, Taints: n.Taints}}
	node.Labels, node.Annotations = n.labels.unpack(), n.annotations.unpack()
	return node
}

// sameNode reports whether both exist and are the same Node to a Machine.
func sameNode(a, b *Node) bool {
	return a != nil && b != nil && a.UID == b.UID && a.ProviderID == b.ProviderID
}

// SameMetadata reports whether a sync would see no difference. Either may be nil.
func SameMetadata(a, b *Node) bool {
	return sameNode(a, b) && slices.Equal(a.labels, b.labels) && slices.Equal(a.annotations, b.annotations) &&
		equality.Semantic.DeepEqual(a.Taints, b.Taints) && equality.Semantic.DeepEqual(a.Info, b.Info)
}

// SameHealth reports whether a verdict would see no difference. Either may be nil.
func SameHealth(a, b *Node) bool {
	return sameNode(a, b) && equality.Semantic.DeepEqual(a.Conditions, b.Conditions)
}
