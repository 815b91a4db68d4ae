package cluster

import (
	"k8s.io/apimachinery/pkg/runtime/schema"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/mirror"
)

// Kind is a custom resource that the controller reads, and whose CRD may come and go.
type Kind string

// The kinds, by their names in the API.
const (
	NodeFeature          Kind = "NodeFeature"
	NodeFeatureRule      Kind = "NodeFeatureRule"
	NodeFeatureGroup     Kind = "NodeFeatureGroup"
	FeatureSet           Kind = "FeatureSet"
	NodeRule             Kind = "NodeRule"
	NodeResourceTopology Kind = "NodeResourceTopology"
)

// Kinds lists them all.
func Kinds() []Kind {
	return []Kind{NodeFeature, NodeFeatureRule, NodeFeatureGroup, FeatureSet, NodeRule, NodeResourceTopology}
}

// Resource selects all objects of the kind.
func (k Kind) Resource() mirror.Resource {
	var r schema.GroupVersionResource
	switch k {
	case NodeFeature:
		r = nfd.SchemeGroupVersion.WithResource("nodefeatures")
	case NodeFeatureRule:
		r = nfd.SchemeGroupVersion.WithResource("nodefeaturerules")
	case NodeFeatureGroup:
		r = nfd.SchemeGroupVersion.WithResource("nodefeaturegroups")
	case FeatureSet:
		r = earmark.GroupVersion().WithResource("featuresets")
	case NodeRule:
		r = earmark.GroupVersion().WithResource("noderules")
	case NodeResourceTopology:
		r = schema.GroupVersionResource{Group: "topology.node.k8s.io", Version: "v1alpha2", Resource: "noderesourcetopologies"}
	}
	return mirror.Resource{GroupVersionResource: r}
}

// Metadata selects the metadata of all objects of the kind.
func (k Kind) Metadata() mirror.Resource {
	r := k.Resource()
	r.MetadataOnly = true
	return r
}

// CRDName is the name of the kind's CustomResourceDefinition.
func (k Kind) CRDName() string { return k.Resource().GroupResource().String() }
