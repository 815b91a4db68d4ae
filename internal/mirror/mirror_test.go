package mirror_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	clientfeatures "k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/testenv"
)

type entry struct{ name, value string }

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestMirror(t *testing.T) {
	c := testenv.Start(t, testenv.Options{})
	c.InstallCRDs(t)
	c.InstallChart(t)
	client, err := mirror.NewClient(c.Config, nil)
	testenv.Must(t, err)
	resource := mirror.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps"), Namespace: "default"}
	metadata := resource
	metadata.MetadataOnly = true
	shrink := func(m *corev1.ConfigMap) entry { return entry{m.Name, m.Labels["v"]} }
	set := func(name, value string) {
		c.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %s, labels: {v: %s}}}", name, value))
	}
	set("a", "one")
	set("b", "one")

	sources := map[string]mirror.Source[entry]{
		"json":     mirror.JSON(client, resource, shrink),
		"metadata": mirror.JSON(client, metadata, func(m *mirror.Metadata) entry { return entry{m.Name, m.Labels["v"]} }),
		"typed":    mirror.Typed("configmaps", cache.NewListWatchFromClient(c.Clientset.CoreV1().RESTClient(), "configmaps", "default", fields.Everything()), shrink),
	}
	for name, source := range sources {
		for _, streaming := range []bool{true, false} {
			t.Run(fmt.Sprintf("%s streaming=%t", name, streaming), func(t *testing.T) {
				featuretesting.SetFeatureDuringTest(t, clientfeatures.WatchListClient, streaming)
				source.PageSize = 1
				var mu sync.Mutex
				seen := map[string]string{}
				put := func(e entry) { mu.Lock(); defer mu.Unlock(); seen[e.name] = e.value }
				m := mirror.New(source, mirror.Sink[entry]{
					Replace: func(all []entry) {
						for _, e := range all {
							put(e)
						}
					},
					Put:    put,
					Remove: func(e entry) { mu.Lock(); defer mu.Unlock(); delete(seen, e.name) },
				})
				is := func(want map[string]string) func() error {
					return func() error {
						mu.Lock()
						defer mu.Unlock()
						if !maps.Equal(seen, want) {
							return fmt.Errorf("mirror has %v, want %v", seen, want)
						}
						return m.Err()
					}
				}
				if m.Err() == nil {
					t.Error("a mirror that has not listed claims to be current")
				}
				go m.Run(t.Context())
				<-m.Synced()
				testenv.Must(t, is(map[string]string{"a": "one", "b": "one"})())
				set("c", "one")
				set("c", "two")
				testenv.Eventually(t, is(map[string]string{"a": "one", "b": "one", "c": "two"}))
				testenv.Must(t, c.Clientset.CoreV1().ConfigMaps("default").Delete(t.Context(), "c", metav1.DeleteOptions{}))
				testenv.Eventually(t, is(map[string]string{"a": "one", "b": "one"}))
			})
		}
	}

	t.Run("NoStream pages where the server could stream", func(t *testing.T) {
		var paged atomic.Bool
		config := rest.CopyConfig(c.Config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				paged.CompareAndSwap(false, r.URL.Query().Has("continue"))
				return next.RoundTrip(r)
			})
		})
		watched, err := mirror.NewClient(config, nil)
		testenv.Must(t, err)
		source := mirror.JSON(watched, resource, shrink)
		source.PageSize, source.NoStream = 1, true
		m := mirror.New(source, mirror.Sink[entry]{Replace: func([]entry) {}})
		go m.Run(t.Context())
		if <-m.Synced(); !paged.Load() {
			t.Error("no second page was asked for")
		}
	})

	t.Run("a list that fails half way gives nothing", func(t *testing.T) {
		config := rest.CopyConfig(c.Config)
		config.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return roundTripper(func(r *http.Request) (*http.Response, error) {
				if r.URL.Query().Has("continue") {
					return nil, errors.New("cut")
				}
				return next.RoundTrip(r)
			})
		})
		failing, err := mirror.NewClient(config, nil)
		testenv.Must(t, err)
		source := mirror.JSON(failing, resource, shrink)
		source.PageSize = 1
		if got, err := source.List(context.Background()); err == nil || got != nil {
			t.Errorf("got %v, %v; want only an error", got, err)
		}
	})
}
