package topology

import (
	nrt "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"earmark.dev/earmark/internal/mirror"
)

func topologies() mirror.Resource {
	return mirror.Resource{GroupVersionResource: nrt.SchemeGroupVersion.WithResource("noderesourcetopologies")}
}

// stored is a NodeResourceTopology as the API server has it.
type stored struct {
	mirror.Meta `json:"metadata"`
	content
}

// written is the part of a NodeResourceTopology that the exporter owns. It serves as a merge patch too.
type written struct {
	metav1.TypeMeta
	Metadata struct {
		Name string `json:"name"`
		// A nil value removes the annotation.
		Annotations     map[string]*string      `json:"annotations,omitempty"`
		OwnerReferences []metav1.OwnerReference `json:"ownerReferences,omitempty"`
	} `json:"metadata"`
	content
}

func newWritten(node string, c content) written {
	w := written{TypeMeta: metav1.TypeMeta{APIVersion: nrt.SchemeGroupVersion.String(), Kind: "NodeResourceTopology"}, content: c}
	w.Metadata.Name = node
	return w
}
