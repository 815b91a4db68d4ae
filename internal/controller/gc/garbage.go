// Package gc deletes the NodeFeatures, FeatureSets and NodeResourceTopologies that nothing keeps true any more.
// It finds them in the controller's caches, waits out a grace period, and confirms each with a live read.
package gc

import (
	"fmt"
	"path"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/topology/owner"
)

// object is one version of one object.
type object struct {
	kind            cluster.Kind
	namespace, name string
	uid             types.UID
	version         string
}

func (o object) String() string { return string(o.kind) + " " + path.Join(o.namespace, o.name) }

type topologyObject struct {
	object
	pod owner.Pod
}

func topologyOf(m *mirror.Metadata) topologyObject {
	return topologyObject{object{kind: cluster.NodeResourceTopology, name: m.Name, uid: m.UID, version: m.ResourceVersion}, owner.Of(m.Annotations)}
}

// snapshot is what the caches hold.
type snapshot struct {
	// namespace is the controller's own, the only one whose pods are known.
	namespace    string
	nodes        sets.Set[string]
	pods         sets.Set[types.UID]
	nodeFeatures []*report.Object
	featureSets  []object
	topologies   []topologyObject
}

// garbage is an object and what it has lost: the pod on its node if that is set, else the Node. A FeatureSet has neither.
type garbage struct {
	object
	node string
	pod  owner.Pod
}

func (g garbage) reason() string {
	switch {
	case g.kind == cluster.FeatureSet:
		return "no NodeFeature refers to it"
	case g.pod != owner.Pod{}:
		return fmt.Sprintf("pod %s, which kept it fresh, does not exist", g.pod)
	}
	return fmt.Sprintf("Node %s does not exist", g.node)
}

// find returns the garbage, and the NodeFeatures that name no node. Those are someone's mistake, and are only reported.
func (s snapshot) find() (found []garbage, unlabelled []object) {
	refs := references{}
	for _, f := range s.nodeFeatures {
		refs.add(f)
		o := object{cluster.NodeFeature, f.Namespace, f.Name, f.UID, f.ResourceVersion}
		if f.Node == "" {
			unlabelled = append(unlabelled, o)
		} else if !s.nodes.Has(f.Node) {
			found = append(found, garbage{object: o, node: f.Node})
		}
	}
	for _, t := range s.topologies {
		if !s.nodes.Has(t.name) {
			found = append(found, garbage{object: t.object, node: t.name})
		} else if t.pod.Namespace == s.namespace && !s.pods.Has(t.pod.UID) {
			found = append(found, garbage{object: t.object, node: t.name, pod: t.pod})
		}
	}
	for _, set := range s.featureSets {
		if !refs.has(set) {
			found = append(found, garbage{object: set})
		}
	}
	return found, unlabelled
}

// references holds the FeatureSets that NodeFeatures need. An empty name stands for a whole namespace.
type references map[types.NamespacedName]bool

func (r references) add(o *report.Object) {
	if o.Fault != "" {
		r[types.NamespacedName{Namespace: o.Namespace}] = true // It could mean any set.
	}
	for _, ref := range o.Refs() {
		r[types.NamespacedName{Namespace: o.Namespace, Name: ref.Set}] = true
	}
}

func (r references) has(set object) bool {
	return r[types.NamespacedName{Namespace: set.namespace, Name: set.name}] || r[types.NamespacedName{Namespace: set.namespace}]
}
