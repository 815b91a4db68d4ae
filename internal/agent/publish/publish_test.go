package publish_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/agent/publish"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

const (
	getNode   = "GET nodes"
	getObject = "GET nodefeatures"
	createSet = "POST featuresets"
	probeSet  = createSet + " as a dry run"
	create    = "POST nodefeatures"
	update    = "PUT nodefeatures"
)

func TestPublisher(t *testing.T) {
	cluster := testenv.Start(t, testenv.Options{})
	cluster.InstallCRDs(t)
	cluster.InstallChart(t)
	first, second := sample("1"), sample("2")

	t.Run("requests follow change", func(t *testing.T) {
		n := newNode(t, cluster, "frugal")
		stop := n.run(publish.Options{}, first)
		object := n.stores(first, report.Compact)
		n.made(getNode, probeSet, createSet, create)
		for _, key := range []string{earmark.AgentAnnotation, "nfd.node.kubernetes.io/worker.version", "nfd.node.kubernetes.io/worker.pod.uid"} {
			if object.Annotations[key] == "" {
				t.Errorf("no annotation %s", key)
			}
		}

		n.publisher.Set(sample("1"))
		n.publisher.Set(second)
		if object := n.stores(second, report.Compact); object.ManagedFields != nil {
			t.Errorf("managed fields are %v", object.ManagedFields)
		}
		n.made(update)

		stop()
		stop = n.run(publish.Options{}, second)
		n.made(getNode)
		stop()
		n.run(publish.Options{Version: "newer"}, second)
		n.made(getNode) // the new version alone can wait
	})

	t.Run("a feature that is too large is held, and the rest stored", func(t *testing.T) {
		text := func(size int) *feature.Set {
			return feature.Attributes(map[string]string{"text": strings.Repeat("x", size)})
		}
		for _, form := range []report.Form{report.Compact, report.Full} {
			n, fits, whole := newNode(t, cluster, "large-"+string(form)), sample("1"), sample("1")
			fits.Features["just.fits"], whole.Features["just.fits"], whole.Features["too.large"] = text(1_380_000), text(1_380_000), text(1_400_000)
			publisher := n.new(publish.Options{Form: form})
			testenv.Must(t, publisher.Publish(t.Context(), whole))
			held := n.stores(fits, form).Annotations[earmark.UnreadableAnnotation]
			if !strings.HasPrefix(held, `[{"features":["too.large"],"reason":"too.large has 1 elements, too many to store`) {
				t.Errorf("in the %s form, unreadable is %s", form, held)
			}
			if err := publisher.Publish(t.Context(), sample(strings.Repeat("x", 1_400_000))); !strings.Contains(fmt.Sprint(err), "1 labels take more than") {
				t.Errorf("too many labels gave %v", err)
			}
		}
	})

	t.Run("a set that exists is not sent again", func(t *testing.T) {
		testenv.Must(t, publish.New(newNode(t, cluster, "elder").client, publish.Options{Node: "elder", Namespace: testenv.Namespace}).Publish(t.Context(), first))
		n := newNode(t, cluster, "twin")
		n.run(publish.Options{}, first)
		n.stores(first, report.Compact)
		n.made(getNode, probeSet, create)
	})

	t.Run("repairs its own fields and keeps the others", func(t *testing.T) {
		n := newNode(t, cluster, "repaired."+strings.Repeat("long-", 12)+"name")
		n.run(publish.Options{}, first)
		n.patch(`{"metadata": {"labels": {"team": "a", "nfd.node.kubernetes.io/node-name": null}, "annotations": {"note": "b", "earmark.dev/sets": "?"}},
			"spec": {"labels": {"forged": "1"}}}`)
		if object := n.stores(first, report.Compact); object.Labels["team"] != "a" || object.Annotations["note"] != "b" {
			t.Errorf("lost a foreign key: %v %v", object.Labels, object.Annotations)
		}
		n.delete(new(nfdv1.NodeFeature))
		n.stores(first, report.Compact)

		testenv.Must(t, cluster.Client.DeleteAllOf(t.Context(), new(earmark.FeatureSet), client.InNamespace(testenv.Namespace)))
		n.patch(`{"metadata": {"annotations": {"earmark.dev/resend": "now"}}}`)
		n.stores(first, report.Compact)
	})

	t.Run("follows a Node that registers again", func(t *testing.T) {
		n := newNode(t, cluster, "reborn")
		stop := n.run(publish.Options{}, first)

		n.delete(new(corev1.Node))
		n.delete(new(nfdv1.NodeFeature))
		testenv.Eventually(t, func() error {
			if err := n.publisher.Ready(); err == nil || !strings.Contains(err.Error(), "not registered") {
				return fmt.Errorf("readiness is %w", err)
			}
			return nil
		})
		n.register()
		n.stores(first, report.Compact)

		n.delete(new(corev1.Node))
		n.register()
		n.patch(`{"metadata": {"annotations": {"earmark.dev/resend": "now"}}}`)
		n.stores(first, report.Compact)

		stop()
		n.delete(new(corev1.Node))
		n.register()
		n.run(publish.Options{}, first)
		n.stores(first, report.Compact)
	})

	t.Run("takes over from NFD's worker, and can give the full form back", func(t *testing.T) {
		n := newNode(t, cluster, "migrated")
		cluster.Apply(t, `
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeature
metadata:
  name: migrated
  labels: {nfd.node.kubernetes.io/node-name: migrated}
  annotations: {nfd.node.kubernetes.io/worker.version: v0.19.0}
  ownerReferences:
  - {apiVersion: v1, kind: Pod, name: nfd-worker-x, uid: "1"}
  - {apiVersion: apps/v1, kind: DaemonSet, name: nfd-worker, uid: "2"}
spec: {labels: {old: "1"}}`)
		testenv.Must(t, n.new(publish.Options{}).Publish(t.Context(), first))
		n.stores(first, report.Compact)
		n.made(getObject, getNode, probeSet, update)
		testenv.Must(t, n.new(publish.Options{Form: report.Full}).Publish(t.Context(), first))
		n.stores(first, report.Full)
	})

	t.Run("other owners", func(t *testing.T) {
		n := newNode(t, cluster, "owned")
		for want, owners := range map[string][]publish.Owner{"": {}, "Node Pod ": {publish.OwnerPod, publish.OwnerNode}} {
			testenv.Must(t, n.new(publish.Options{Owners: owners}).Publish(t.Context(), first))
			var object nfdv1.NodeFeature
			testenv.Must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: testenv.Namespace, Name: n.name}, &object))
			var got strings.Builder
			for _, owner := range object.OwnerReferences {
				got.WriteString(owner.Kind + " ")
			}
			if got.String() != want {
				t.Errorf("owners are %q, want %q", &got, want)
			}
		}
		// The chart lets the agent read pods only if its values ask for this owner.
		if err := n.new(publish.Options{Owners: []publish.Owner{publish.OwnerDaemonSet}}).Publish(t.Context(), first); !apierrors.IsForbidden(err) {
			t.Errorf("got %v, want the server's refusal", err)
		}
		cluster.InstallChart(t, "worker.ownerRefs={ds}")
		owners := `{"metadata": {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "earmark-agent", "uid": "7"}]}}`
		testenv.Must(t, cluster.Client.Patch(t.Context(), n.pod, client.RawPatch(types.MergePatchType, []byte(owners))))
		testenv.Eventually(t, func() error {
			return n.new(publish.Options{Owners: []publish.Owner{publish.OwnerDaemonSet}}).Publish(t.Context(), first)
		})
		var object nfdv1.NodeFeature
		testenv.Must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: testenv.Namespace, Name: n.name}, &object))
		if got := object.OwnerReferences; len(got) != 1 || got[0].UID != "7" {
			t.Errorf("owners are %v, want the DaemonSet", got)
		}
	})

	t.Run("honours a 429", func(t *testing.T) {
		n := newNode(t, cluster, "polite")
		var attempts []time.Time
		n.answer = func(r *http.Request) *http.Response {
			if r.Method != http.MethodPost {
				return nil
			}
			if attempts = append(attempts, time.Now()); len(attempts) > 1 {
				return nil
			}
			return &http.Response{StatusCode: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}, Body: io.NopCloser(strings.NewReader(""))}
		}
		n.run(publish.Options{}, first)
		if gap := attempts[1].Sub(attempts[0]); gap < time.Second {
			t.Errorf("it tried again after %s", gap)
		}
	})

	t.Run("uses the full form while the FeatureSet CRD is missing", func(t *testing.T) {
		n := newNode(t, cluster, "fallback")
		n.run(publish.Options{}, first)
		crd := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": map[string]any{"name": "featuresets.earmark.dev"},
		}}
		testenv.Must(t, cluster.Client.Delete(t.Context(), crd))
		testenv.Eventually(t, func() error {
			if err := cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(crd), crd); !apierrors.IsNotFound(err) {
				return fmt.Errorf("the CRD is still there: %w", err)
			}
			return nil
		})
		n.patch(`{"metadata": {"annotations": {"earmark.dev/resend": "now"}}}`)
		n.stores(first, report.Full)
		cluster.InstallCRDs(t)
		n.stores(first, report.Compact)
	})

	t.Run("publishes what changed while the server was down", func(t *testing.T) {
		if testing.Short() {
			t.Skip("restarts the API server")
		}
		n := newNode(t, cluster, "patient")
		n.run(publish.Options{}, first)
		cluster.APIServer.Kill()
		n.publisher.Set(second)
		testenv.Eventually(t, func() error {
			if n.publisher.Ready() == nil {
				return fmt.Errorf("%s is ready with no server", n.name)
			}
			return nil
		})
		cluster.StartAPIServer(t)
		n.stores(second, report.Compact)
		testenv.Eventually(t, n.publisher.Ready)
	})
}

// NFD's CRD has the server track every element. Ours does the same once its atomic markers are taken out.
func TestManagedFieldsAreClearedUnderAGranularCRD(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a cluster of its own")
	}
	cluster := testenv.Start(t, testenv.Options{})
	text, err := os.ReadFile(repo.Path(t, "charts/earmark/crds/nfd.k8s-sigs.io_nodefeatures.yaml"))
	testenv.Must(t, err)
	path := filepath.Join(t.TempDir(), "crd.yaml")
	testenv.Must(t, os.WriteFile(path, bytes.ReplaceAll(text, []byte("map-type: atomic"), []byte("map-type: granular")), 0o600))
	cluster.InstallCRDs(t, path)
	cluster.InstallChart(t)

	n, r := newNode(t, cluster, "granular"), sample("1")
	testenv.Must(t, n.new(publish.Options{Form: report.Full}).Publish(t.Context(), r))
	n.made(getObject, getNode, create, update)
	if object := n.stores(r, report.Full); object.ManagedFields != nil {
		t.Errorf("managed fields are %.200v", object.ManagedFields)
	}
}
