// Package owner says which pod keeps a NodeResourceTopology fresh. The exporter writes it and the collector reads it.
package owner

import (
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Annotation holds a Pod as text. A cluster-scoped object cannot have a pod as an owner reference.
const Annotation = "nfd.node.kubernetes.io/owner-pod"

// Pod identifies an exporter's pod. The zero value is no pod.
type Pod struct {
	Namespace string
	UID       types.UID
}

// String returns namespace/uid, or nothing if either is unknown.
func (p Pod) String() string {
	if p.Namespace == "" || p.UID == "" {
		return ""
	}
	return p.Namespace + "/" + string(p.UID)
}

// Of returns the pod that an object's annotations name: the zero Pod if the annotation is missing or malformed.
func Of(annotations map[string]string) Pod {
	namespace, uid, _ := strings.Cut(annotations[Annotation], "/")
	// Namespaces and UIDs are both written as DNS labels.
	if len(validation.IsDNS1123Label(namespace)) > 0 || len(validation.IsDNS1123Label(uid)) > 0 {
		return Pod{}
	}
	return Pod{Namespace: namespace, UID: types.UID(uid)}
}
