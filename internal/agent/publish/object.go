package publish

import (
	"crypto/sha256"
	"maps"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/report"
)

const (
	workerVersionAnnotation = nfd.AnnotationNs + "/worker.version"
	workerPodAnnotation     = nfd.AnnotationNs + "/worker.pod.uid"

	// maxManagedFields is well above what Earmark's CRD gives. Under NFD's they list every element, and are worth a write.
	maxManagedFields = 2 << 10
)

// stored is what a publisher keeps of the NodeFeature on the server. A nil *stored is one that does not exist.
type stored struct {
	meta    metav1.ObjectMeta
	spec    [sha256.Size]byte
	bloated bool
}

func summarize(object *nfdv1.NodeFeature) *stored {
	s := &stored{meta: object.ObjectMeta, spec: specDigest(object.Spec)}
	size := 0
	for _, entry := range object.ManagedFields {
		size += entry.Size()
	}
	s.meta.ManagedFields, s.bloated = nil, size > maxManagedFields
	return s
}

func specDigest(spec nfdv1.NodeFeatureSpec) [sha256.Size]byte {
	text, _ := encode(spec) // maps of strings always encode
	return sha256.Sum256(text)
}

func (s *stored) version() string {
	if s == nil {
		return ""
	}
	return s.meta.ResourceVersion
}

func (s *stored) wantsResend() bool {
	return s != nil && metav1.HasAnnotation(s.meta, earmark.ResendAnnotation)
}

// unsent returns the sets that may not exist yet.
func (s *stored) unsent(sets []earmark.FeatureSet) []earmark.FeatureSet {
	if s == nil || s.wantsResend() {
		return sets
	}
	refs, _ := report.ParseRefs(s.meta.Annotations[earmark.SetsAnnotation]) // a damaged list vouches for nothing
	return slices.DeleteFunc(slices.Clone(sets), func(set earmark.FeatureSet) bool {
		return slices.ContainsFunc(refs, func(r report.Ref) bool { return r.Set == set.Name })
	})
}

// desired lays the agent's own fields over live's, whose other labels, annotations and finalizers stay.
func desired(o Options, live *stored, encoded report.Encoded, owners []metav1.OwnerReference) *nfdv1.NodeFeature {
	object := &nfdv1.NodeFeature{
		TypeMeta:   metav1.TypeMeta{APIVersion: nfd.SchemeGroupVersion.String(), Kind: "NodeFeature"},
		ObjectMeta: metav1.ObjectMeta{Name: o.Node, Namespace: o.Namespace},
		Spec:       encoded.Spec,
	}
	if live != nil {
		object.ObjectMeta = *live.meta.DeepCopy()
		// One empty entry tells the server to drop its managed fields, and it then starts no new ones.
		object.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	}
	object.OwnerReferences = owners
	metav1.SetMetaDataLabel(&object.ObjectMeta, nfd.NodeFeatureObjNodeNameLabel, report.NodeLabel(o.Node))
	own := map[string]string{
		earmark.AgentAnnotation:  o.Version,
		earmark.ResendAnnotation: "",
		workerVersionAnnotation:  o.Version,
		workerPodAnnotation:      o.PodUID,
	}
	maps.Copy(own, encoded.Annotations)
	for key, value := range own {
		if value == "" {
			delete(object.Annotations, key)
		} else {
			metav1.SetMetaDataAnnotation(&object.ObjectMeta, key, value)
		}
	}
	return object
}

// difference is how much a write would matter.
type difference uint8

const (
	none difference = iota
	// signature is a difference only in which version and pod wrote the object.
	signature
	substance
)

func compare(live *stored, want *nfdv1.NodeFeature) difference {
	if live == nil || live.bloated || live.spec != specDigest(want.Spec) || !maps.Equal(live.meta.Labels, want.Labels) ||
		!reflect.DeepEqual(live.meta.OwnerReferences, want.OwnerReferences) || live.meta.Annotations[earmark.AgentAnnotation] == "" {
		return substance
	}
	if maps.Equal(live.meta.Annotations, want.Annotations) {
		return none
	}
	if maps.Equal(unsigned(live.meta.Annotations), unsigned(want.Annotations)) {
		return signature
	}
	return substance
}

func unsigned(annotations map[string]string) map[string]string {
	rest := maps.Clone(annotations)
	delete(rest, earmark.AgentAnnotation)
	delete(rest, workerVersionAnnotation)
	delete(rest, workerPodAnnotation)
	return rest
}
