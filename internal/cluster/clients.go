package cluster

import (
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	// Lacking, if set, lets a read that an answer can do without be forbidden, and is told what is then not known.
	Lacking func(note string)
}

// Excuse returns err, unless it is a refusal that Lacking takes.
func (c Clients) Excuse(err error, note string) error {
	if c.Lacking == nil || !apierrors.IsForbidden(err) {
		return err
	}
	c.Lacking(note)
	return nil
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
	return Clients{Raw: raw, Core: core}, err
}
