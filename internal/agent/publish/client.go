package publish

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/mirror"
)

// Client makes an agent's few requests. Any number of publishers may share one.
type Client struct{ rest *rest.RESTClient }

// NewClient returns a client that sends through httpClient, or through a new one for config if that is nil.
func NewClient(config *rest.Config, httpClient *http.Client) (*Client, error) {
	if httpClient == nil {
		var err error
		if httpClient, err = rest.HTTPClientFor(config); err != nil {
			return nil, err
		}
	}
	gated := *httpClient
	gated.Transport = gateTransport{cmp.Or(httpClient.Transport, http.DefaultTransport)}
	// Each publisher paces itself.
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	client, err := mirror.NewClient(config, &gated)
	return &Client{client}, err
}

func nodeFeatures(namespace string) mirror.Resource {
	return mirror.Resource{GroupVersionResource: nfd.SchemeGroupVersion.WithResource("nodefeatures"), Namespace: namespace}
}

// do leaves retries to the caller: client-go would repeat a 429 with no jitter, in step with every other agent.
func do(ctx context.Context, request *rest.Request) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	result := request.MaxRetries(0).Do(ctx)
	body, _ := result.Raw()
	return body, result.Error()
}

func decode[T any](body []byte, err error) (*T, error) {
	if err != nil {
		return nil, err
	}
	into := new(T)
	return into, json.Unmarshal(body, into)
}

func encode[T any](value T) ([]byte, error) {
	return json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func send[T any](ctx context.Context, request *rest.Request, object T) ([]byte, error) {
	body, err := encode(object)
	if err != nil {
		return nil, err
	}
	return do(ctx, request.SetHeader("Content-Type", runtime.ContentTypeJSON).Param("fieldManager", "earmark-agent").Body(body))
}

func metadataOnly(request *rest.Request) *rest.Request {
	return request.SetHeader("Accept", "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json")
}

// coreMetadata reads the metadata of the object at a path below /api/v1.
func (c *Client) coreMetadata(ctx context.Context, path string) (*metav1.PartialObjectMetadata, error) {
	return decode[metav1.PartialObjectMetadata](do(ctx, metadataOnly(c.rest.Get().AbsPath("/api/v1", path))))
}

// get returns nil if the object is not there.
func (c *Client) get(ctx context.Context, namespace, name string) (*stored, error) {
	object, err := decode[nfdv1.NodeFeature](do(ctx, c.rest.Get().AbsPath(nodeFeatures(namespace).Path(name))))
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return summarize(object), nil
}

// put creates the object, or updates it if it has a resource version.
func (c *Client) put(ctx context.Context, object *nfdv1.NodeFeature) (*stored, error) {
	resource := nodeFeatures(object.Namespace)
	request := c.rest.Post().AbsPath(resource.Path())
	if object.ResourceVersion != "" {
		request = c.rest.Put().AbsPath(resource.Path(object.Name))
	}
	answer, err := decode[nfdv1.NodeFeature](send(ctx, request, object))
	if err != nil {
		return nil, err
	}
	return summarize(answer), nil
}

// probeAbove is the size from which it pays to ask first whether a set exists.
const probeAbove = 8 << 10

// createSet succeeds if the set exists. Nearly always it does, and a refused create would still send all of it
// through etcd's log. So an empty dry run asks first, which needs no right to read.
func (c *Client) createSet(ctx context.Context, namespace string, set earmark.FeatureSet) error {
	post := func() *rest.Request {
		return metadataOnly(c.rest.Post().AbsPath("/apis", earmark.GroupVersion().String(), "namespaces", namespace, "featuresets"))
	}
	var err error
	if len(set.Spec.Content) > probeAbove {
		empty := set
		empty.Spec.Content = ""
		_, err = send(ctx, post().Param("dryRun", metav1.DryRunAll), empty)
	}
	// A webhook with side effects makes every dry run a bad request.
	if err == nil || apierrors.IsBadRequest(err) {
		_, err = send(ctx, post(), set)
	}
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

// kindMissing reports whether a create failed because the CRD is not installed, or is being deleted.
func kindMissing(err error) bool {
	return apierrors.IsNotFound(err) || err != nil && strings.Contains(err.Error(), "custom resource definition is terminating")
}
