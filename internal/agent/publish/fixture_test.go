package publish_test

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/agent/publish"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
)

// node is a Node, and a publisher for it that has the chart's RBAC and a pod's token.
type node struct {
	t         *testing.T
	cluster   *testenv.Cluster
	name      string
	uid       types.UID
	pod       *corev1.Pod
	client    *publish.Client
	publisher *publish.Publisher
	next      http.RoundTripper

	mutex    sync.Mutex
	requests []string
	// answer, if it returns a response, stands in for the server.
	answer func(*http.Request) *http.Response
}

func newNode(t *testing.T, cluster *testenv.Cluster, name string) *node {
	n := &node{t: t, cluster: cluster, name: name}
	n.register()
	identity := cluster.AsPodOn(t, "agent", name)
	config := rest.CopyConfig(identity.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { n.next = next; return n })
	var err error
	n.client, err = publish.NewClient(config, nil)
	testenv.Must(t, err)
	n.pod = identity.Pod
	return n
}

func (n *node) RoundTrip(r *http.Request) (*http.Response, error) {
	what := r.Method + " " + path.Base(strings.TrimSuffix(r.URL.Path, "/"+n.name))
	if r.URL.Query().Has("dryRun") {
		what += " as a dry run"
	}
	n.mutex.Lock()
	if r.URL.Query().Get("fieldSelector") != "metadata.name="+n.name {
		n.requests = append(n.requests, what)
	}
	answer := n.answer
	n.mutex.Unlock()
	if answer != nil {
		if response := answer(r); response != nil {
			return response, nil
		}
	}
	return n.next.RoundTrip(r)
}

// made checks the requests since the last call, apart from those of the watch on the node's own object.
func (n *node) made(want ...string) {
	n.t.Helper()
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if !slices.Equal(n.requests, want) {
		n.t.Errorf("the requests were %q, want %q", n.requests, want)
	}
	n.requests = nil
}

func (n *node) register() {
	object := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.name}}
	testenv.Must(n.t, n.cluster.Client.Create(n.t.Context(), object))
	n.uid = object.UID
}

func (n *node) delete(object client.Object) {
	object.SetName(n.name)
	object.SetNamespace(testenv.Namespace)
	testenv.Must(n.t, n.cluster.Client.Delete(n.t.Context(), object))
}

func (n *node) new(options publish.Options) *publish.Publisher {
	options.Node, options.Namespace, options.PodName, options.PodUID = n.name, testenv.Namespace, n.pod.Name, string(n.pod.UID)
	return publish.New(n.client, options)
}

func (n *node) run(options publish.Options, r report.Report) (stop func()) {
	ctx, cancel := context.WithCancel(n.t.Context())
	publisher := n.new(options)
	n.publisher = publisher
	publisher.Set(r)
	var running sync.WaitGroup
	running.Go(func() { publisher.Run(ctx) })
	n.t.Cleanup(running.Wait)
	testenv.Eventually(n.t, publisher.Ready)
	return func() { cancel(); running.Wait() }
}

func (n *node) patch(text string) {
	object := &nfdv1.NodeFeature{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.Namespace, Name: n.name}}
	testenv.Must(n.t, n.cluster.Client.Patch(n.t.Context(), object, client.RawPatch(types.MergePatchType, []byte(text))))
}

// stores waits until the object, with its sets, says exactly what r does, and is owned by the Node alone.
func (n *node) stores(r report.Report, form report.Form) *nfdv1.NodeFeature {
	n.t.Helper()
	var object *nfdv1.NodeFeature
	testenv.Eventually(n.t, func() error {
		object = new(nfdv1.NodeFeature)
		if err := n.cluster.Client.Get(n.t.Context(), client.ObjectKey{Namespace: testenv.Namespace, Name: n.name}, object); err != nil {
			return err
		}
		features := feature.FromNFD(object.Spec.Features)
		refs, err := report.ParseRefs(object.Annotations[earmark.SetsAnnotation])
		if err != nil || (len(refs) > 0) != (form == report.Compact) {
			return fmt.Errorf("not in the %s form: %v, %w", form, refs, err)
		}
		for _, ref := range refs {
			var set earmark.FeatureSet
			if err := n.cluster.Client.Get(n.t.Context(), client.ObjectKey{Namespace: testenv.Namespace, Name: ref.Set}, &set); err != nil {
				return err
			}
			opened, err := report.OpenSet(feature.NewInterner(), set.Name, set.Spec.Content)
			if err != nil {
				return err
			}
			features[ref.Feature] = opened[ref.Feature]
		}
		if !r.Equal(report.Report{Features: features, Labels: object.Spec.Labels}) ||
			len(object.OwnerReferences) != 1 || object.OwnerReferences[0].UID != n.uid ||
			object.Labels["nfd.node.kubernetes.io/node-name"] != report.NodeLabel(n.name) ||
			metav1.HasAnnotation(object.ObjectMeta, earmark.ResendAnnotation) {
			return fmt.Errorf("the object is %+v with labels %v", object.ObjectMeta, object.Spec.Labels)
		}
		return nil
	})
	return object
}

// sample has one feature that is large enough to be shared.
func sample(label string) report.Report {
	options := map[string]string{}
	for i := range 700 {
		options[fmt.Sprint("OPTION_", i)] = "y"
	}
	return report.Report{
		Features: feature.Map{"kernel.config": feature.Attributes(options), "cpu.cpuid": feature.Flags("AVX"), "usb.device": feature.Instances()},
		Labels:   map[string]string{"label": label},
	}
}
