package mirror

import (
	"net/http"
	"path"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
)

// NewClient returns a REST client for any path, which sends and receives JSON as bytes and decodes only errors.
// A nil httpClient is made from config.
func NewClient(config *rest.Config, httpClient *http.Client) (*rest.RESTClient, error) {
	scheme := runtime.NewScheme()
	core := schema.GroupVersion{Version: "v1"}
	metav1.AddToGroupVersion(scheme, core)

	config = rest.CopyConfig(config)
	config.GroupVersion = &core
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	if httpClient == nil {
		return rest.RESTClientFor(config)
	}
	return rest.RESTClientForConfigAndClient(config, httpClient)
}

// Resource selects objects of one kind.
type Resource struct {
	schema.GroupVersionResource
	// Namespace is empty for all namespaces, and for a cluster-scoped kind.
	Namespace                    string
	LabelSelector, FieldSelector string
	// MetadataOnly asks the API server to leave out everything else.
	MetadataOnly bool
}

// In returns r limited to a namespace.
func (r Resource) In(namespace string) Resource {
	r.Namespace = namespace
	return r
}

// Named returns r limited to the object of that name.
func (r Resource) Named(name string) Resource {
	r.FieldSelector = "metadata.name=" + name
	return r
}

// Path is the URL path of the collection, followed by any name and subresource, for Request.AbsPath.
func (r Resource) Path(rest ...string) string {
	p := path.Join("/apis", r.Group, r.Version)
	if r.Group == "" {
		p = path.Join("/api", r.Version)
	}
	if r.Namespace != "" {
		p = path.Join(p, "namespaces", r.Namespace)
	}
	return path.Join(p, r.Resource, path.Join(rest...))
}

// Object is what a mirror needs to know of an object. API types have it, and so has a struct that embeds Meta.
type Object interface {
	GetName() string
	GetNamespace() string
	GetResourceVersion() string
	GetAnnotations() map[string]string
}

// Meta is ObjectMeta without the managed fields, which are costly to decode. Embed it as `json:"metadata"`.
type Meta struct {
	Name              string                  `json:"name"`
	Namespace         string                  `json:"namespace"`
	UID               types.UID               `json:"uid"`
	ResourceVersion   string                  `json:"resourceVersion"`
	Generation        int64                   `json:"generation"`
	CreationTimestamp metav1.Time             `json:"creationTimestamp"`
	DeletionTimestamp *metav1.Time            `json:"deletionTimestamp"`
	Labels            map[string]string       `json:"labels"`
	Annotations       map[string]string       `json:"annotations"`
	OwnerReferences   []metav1.OwnerReference `json:"ownerReferences"`
	ManagedFields     unread                  `json:"managedFields,omitzero"`
}

// unread passes over a value in one piece, which is quicker than how a field that is not declared is skipped.
type unread struct{}

func (*unread) UnmarshalJSON([]byte) error { return nil }

// GetName implements Object.
func (m *Meta) GetName() string { return m.Name }

// GetNamespace implements Object.
func (m *Meta) GetNamespace() string { return m.Namespace }

// GetResourceVersion implements Object.
func (m *Meta) GetResourceVersion() string { return m.ResourceVersion }

// GetAnnotations implements Object.
func (m *Meta) GetAnnotations() map[string]string { return m.Annotations }

// Metadata is any object, read for its metadata alone.
type Metadata struct {
	Meta `json:"metadata"`
}
