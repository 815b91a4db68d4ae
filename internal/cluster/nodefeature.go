package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/report"
)

// WireNodeFeature is a NodeFeature whose features are still text.
type WireNodeFeature struct {
	mirror.Meta `json:"metadata"`
	Spec        struct {
		Features feature.Raw       `json:"features"`
		Labels   map[string]string `json:"labels"`
	} `json:"spec"`
}

// ShrinkNodeFeature shares the object's features with all others that have the same.
func (s *Store) ShrinkNodeFeature(w *WireNodeFeature) *report.Object {
	o := &report.Object{
		Namespace: w.Namespace, Name: w.Name, UID: w.UID, ResourceVersion: w.ResourceVersion, Created: w.CreationTimestamp.Time,
		Labels: feature.NewPairs(w.Spec.Labels),
	}
	o.Annotate(w.Labels, w.Annotations)
	if i := slices.IndexFunc(w.OwnerReferences, func(r metav1.OwnerReference) bool {
		return r.Kind == "Node" && r.APIVersion == "v1" && r.Name == o.Node
	}); i >= 0 {
		o.OwnerNode = w.OwnerReferences[i].UID
	}
	var err error
	if o.Features, err = s.interner.Decode(w.Spec.Features); err != nil {
		o.Fault = err.Error()
	}
	return o
}

func objectKey(o *report.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: o.Namespace, Name: o.Name}
}

// NodeFeatures returns all NodeFeatures, in no order, and false if they cannot be told.
func (s *Store) NodeFeatures() ([]*report.Object, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.objects)), s.featureCRD.Missing == ""
}

func (s *Store) trustedObjects(node string) []*report.Object {
	objects := slices.Clone(s.byNode[node])
	if s.policy.Config.Restrictions.NodeFeatureNamespaceSelector == nil {
		return objects
	}
	return slices.DeleteFunc(objects, func(o *report.Object) bool { return s.trusted[o.Namespace] == "" })
}

// NodeFeatureSink fills the store with NodeFeatures.
func (s *Store) NodeFeatureSink() mirror.Sink[*report.Object] {
	return keyedSink(s, s.objects, objectKey, func(o *report.Object, tell func(Change)) {
		old := s.objects[objectKey(o)]
		if old != nil {
			s.unlink(old)
		}
		s.link(o)
		if old != nil && old.Node != o.Node {
			tell(Change{Topic: FeaturesChanged, Node: old.Node})
		}
		if old == nil || !old.SameContent(o) {
			tell(Change{Topic: FeaturesChanged, Node: o.Node})
		}
	}, func(o *report.Object, tell func(Change)) {
		s.unlink(o)
		tell(Change{Topic: FeaturesChanged, Node: o.Node})
	})
}

func (s *Store) link(o *report.Object) {
	s.objects[objectKey(o)] = o
	s.byNode[o.Node] = append(s.byNode[o.Node], o)
	if o.PodUID != "" {
		s.reporters[o.PodUID] = o.Node
	}
	for _, ref := range o.Refs() {
		key := types.NamespacedName{Namespace: o.Namespace, Name: ref.Set}
		if s.referrers[key] == nil {
			s.referrers[key] = map[*report.Object]struct{}{}
		}
		s.referrers[key][o] = struct{}{}
	}
}

func (s *Store) unlink(o *report.Object) {
	delete(s.objects, objectKey(o))
	delete(s.reporters, o.PodUID)
	dropFrom(s.byNode, o.Node, o)
	for _, ref := range o.Refs() {
		key := types.NamespacedName{Namespace: o.Namespace, Name: ref.Set}
		if delete(s.referrers[key], o); len(s.referrers[key]) == 0 {
			delete(s.referrers, key)
		}
	}
}

func dropFrom[T comparable](index map[string][]T, key string, gone T) {
	if index[key] = slices.DeleteFunc(index[key], func(v T) bool { return v == gone }); len(index[key]) == 0 {
		delete(index, key)
	}
}

func (s *Store) setFeatureCRD(crd decide.CRD) {
	s.update(true, func(tell func(Change)) {
		if s.featureCRD == crd {
			return
		}
		s.featureCRD = crd
		for name := range s.nodes {
			tell(Change{Topic: FeaturesChanged, Node: name})
		}
	})
}

// trustedNamespaces lists and watches the names of the namespaces that the selector matches.
func (s *Store) trustedNamespaces(c Clients) (mirror.Source[string], mirror.Sink[string]) {
	// The policy has checked the selector.
	selector, _ := metav1.LabelSelectorAsSelector(s.policy.Config.Restrictions.NodeFeatureNamespaceSelector)
	resource := mirror.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("namespaces"), LabelSelector: selector.String(), MetadataOnly: true}
	touch := func(namespace string, tell func(Change)) {
		for _, o := range s.objects {
			if o.Namespace == namespace {
				tell(Change{Topic: FeaturesChanged, Node: o.Node, Bulk: true})
			}
		}
	}
	return mirror.JSON(c.Raw, resource, (*mirror.Metadata).GetName),
		keyedSink(s, s.trusted, func(name string) string { return name }, func(name string, tell func(Change)) {
			if s.trusted[name] == "" {
				s.trusted[name] = name
				touch(name, tell)
			}
		}, func(name string, tell func(Change)) {
			delete(s.trusted, name)
			touch(name, tell)
		})
}
