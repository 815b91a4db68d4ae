package cluster

import (
	"k8s.io/apimachinery/pkg/runtime"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"earmark.dev/earmark/internal/mirror"
)

// Clients share one connection to the API server.
type Clients struct {
	// Raw is for custom resources; see mirror.NewClient.
	Raw rest.Interface
	// Core speaks protobuf.
	Core corev1client.CoreV1Interface
}

// NewClients connects.
func NewClients(config *rest.Config) (Clients, error) {
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return Clients{}, err
	}
	raw, err := mirror.NewClient(config, httpClient)
	if err != nil {
		return Clients{}, err
	}
	config = rest.CopyConfig(config)
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeProtobuf, runtime.ContentTypeProtobuf+","+runtime.ContentTypeJSON
	core, err := corev1client.NewForConfigAndClient(config, httpClient)
	return Clients{raw, core}, err
}
