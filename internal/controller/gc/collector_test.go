package gc

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
)

const (
	own      = testenv.Namespace
	noSuchID = "0b5c1f0e-6f0d-4c59-9d0b-3d1f6f1c2a77"
	listPods = "GET pods?spec.nodeName=n1"
)

func TestCollector(t *testing.T) {
	c := testenv.Start(t, testenv.Options{})
	c.InstallChart(t, "topologyUpdater.enable=true")
	for _, test := range []struct {
		name string
		run  func(*testing.T, *world)
	}{
		{"a missing CRD is fine, and is picked up when it arrives", missingCRD},
		{"topology objects", topologies},
		{"a rolling update deletes nothing", rollingUpdate},
		{"NodeFeatures", nodeFeatures},
		{"FeatureSets", featureSets},
		{"a pod is replaced in the middle of a sweep", podReplaced},
		{"a Node joins in the middle of a sweep", nodeJoins},
		{"a set is referred to in the middle of a sweep", setReferredTo},
		{"the caches lag", laggingCaches},
		{"a failed or partial read deletes nothing", failedReads},
		{"garbage goes when it is due", timing},
		{"cleanup", cleanup},
		{"the programs", programs},
	} {
		t.Run(test.name, func(t *testing.T) {
			if !strings.Contains(test.name, "missing CRD") {
				c.InstallCRDs(t)
			}
			test.run(t, newWorld(t, c))
		})
	}
}

func (w *world) counted(kind cluster.Kind, deleted, failures float64) {
	w.t.Helper()
	m := w.collector.metrics
	d, f := testutil.ToFloat64(m.deleted.WithLabelValues(string(kind))), testutil.ToFloat64(m.failures.WithLabelValues(string(kind)))
	if d != deleted || f != failures {
		w.t.Errorf("%s: counted %v deleted and %v failures, want %v and %v", kind, d, f, deleted, failures)
	}
}

func missingCRD(t *testing.T, w *world) {
	w.notice()
	w.sweep(grace)
	if n, err := RemoveTopologies(t.Context(), w.admin.client, own); n != 0 || err != nil {
		t.Errorf("cleanup gave %d, %v", n, err)
	}
	w.InstallCRDs(t)
	w.topology("gone", "")
	w.notice()
	w.sweep(grace, "GET gone", "DELETE gone")
	w.left()
}

func topologies(_ *testing.T, w *world) {
	w.nodes("n1", "fresh", "plain", "malformed", "foreign")
	pod, annotation := w.exporter("n1")
	w.topology("n1", annotation)
	_, annotation = w.exporter("fresh")
	w.topology("fresh", annotation)
	w.topology("plain", "")
	w.topology("malformed", own+"/a/b")
	w.topology("foreign", "other/"+noSuchID)
	w.notice()
	w.sweep(24 * time.Hour)

	w.removePod(pod)
	w.notice()
	w.sweep(grace - time.Second)
	w.sweep(time.Second, listPods, "DELETE n1")
	w.left("fresh", "plain", "malformed", "foreign")

	w.remove(core("nodes"), "fresh")
	w.remove(core("nodes"), "foreign")
	w.notice()
	w.sweep(grace, "GET fresh", "DELETE fresh", "GET foreign", "DELETE foreign")
	w.left("plain", "malformed")
	w.counted(cluster.NodeResourceTopology, 3, 0)
}

func rollingUpdate(_ *testing.T, w *world) {
	w.nodes("n1")
	for range 3 {
		pod, annotation := w.exporter("n1")
		w.topology("n1", annotation)
		w.removePod(pod)
		w.notice()
		w.sweep(grace - time.Second)
	}
	_, annotation := w.exporter("n1")
	w.topology("n1", annotation)
	w.notice()
	w.sweep(24 * time.Hour)
	w.left("n1")
}

func nodeFeatures(t *testing.T, w *world) {
	long := strings.Repeat("long.", 20) + "name"
	w.nodes("n1", long)
	w.nodeFeature(own, "n1", "n1", "")
	w.nodeFeature(own, long, report.NodeLabel(long), "")
	w.nodeFeature("default", "unlabelled", "", "")
	w.nodeFeature("default", "vendor", "gone", "")
	w.nodeFeature("default", "ahead", "joining", "")
	w.notice()
	w.sweep(grace - time.Second)
	w.nodes("joining")
	w.nodeFeature("default", "vendor", "gone", "a.b=changed") // A change does not start the grace again.
	w.catchUp()
	w.sweep(time.Second, "GET gone", "DELETE vendor")
	w.sweep(24 * time.Hour)
	w.left("n1", long, "unlabelled", "ahead")
	w.counted(cluster.NodeFeature, 1, 0)
	if got := testutil.ToFloat64(w.collector.metrics.unlabelled); got != 1 {
		t.Errorf("reported %v NodeFeatures without a label", got)
	}
}

func featureSets(_ *testing.T, w *world) {
	w.nodes("n1")
	for _, name := range []string{"used", "old-1", "old-2"} {
		w.featureSet(own, name)
	}
	w.featureSet("default", "elsewhere")
	w.featureSet("kube-public", "doubted")
	w.nodeFeature(own, "n1", "n1", "a.b=used,c.d=elsewhere")
	w.nodeFeature("kube-public", "garbled", "n1", "what")
	w.notice()
	w.sweep(grace - time.Second)
	w.sweep(time.Second, "GET nodefeatures", "DELETE old-1", "DELETE old-2", "DELETE elsewhere")
	w.sweep(24 * time.Hour)
	w.left("n1", "garbled", "used", "doubted")
	w.counted(cluster.FeatureSet, 3, 0)
}

func podReplaced(_ *testing.T, w *world) {
	w.nodes("n1")
	w.topology("n1", own+"/"+noSuchID)
	w.notice()
	w.on("DELETE n1", func() {
		_, annotation := w.exporter("n1")
		w.topology("n1", annotation)
	})
	w.sweep(grace, listPods, "DELETE n1")
	w.notice()
	w.sweep(24 * time.Hour)
	w.left("n1")
	w.counted(cluster.NodeResourceTopology, 0, 0)
}

func nodeJoins(_ *testing.T, w *world) {
	w.nodeFeature("default", "vendor", "n1", "")
	w.notice()
	w.on("GET n1", func() { w.nodes("n1") })
	w.sweep(grace, "GET n1")

	// Later still: after the live read, and its agent replaces the object.
	w.nodeFeature(own, "n2", "n2", "")
	w.notice()
	w.on("DELETE n2", func() {
		w.nodes("n2")
		w.remove(cluster.NodeFeature.Resource().In(own), "n2")
		w.nodeFeature(own, "n2", "n2", "")
	})
	w.sweep(grace, "GET n2", "DELETE n2")
	w.notice()
	w.sweep(24 * time.Hour)
	w.left("vendor", "n2")
}

func setReferredTo(t *testing.T, w *world) {
	w.nodes("n1")
	w.featureSet(own, "wanted")
	w.notice()
	w.on("GET nodefeatures", func() { w.nodeFeature(own, "n1", "n1", "a.b=wanted") })
	w.sweep(grace, "GET nodefeatures")
	w.left("n1", "wanted")

	// Later still: after the list, while the batch is being deleted.
	other := map[string]string{"DELETE a": "b", "DELETE b": "a"}
	w.featureSet(own, "a")
	w.featureSet(own, "b")
	w.notice()
	var kept string
	w.before = func(request string, _ *http.Request) error {
		if other[request] != "" {
			kept = other[request]
			w.nodeFeature(own, "n1", "n1", "a.b=wanted,c.d="+kept)
			w.catchUp()
		}
		return nil
	}
	w.clock.Step(grace)
	w.collector.sweep(t.Context())
	w.left("n1", "wanted", kept)
}

func laggingCaches(_ *testing.T, w *world) {
	w.nodes("n1")
	w.featureSet(own, "wanted")
	w.featureSet(own, "unwanted")
	w.nodeFeature("default", "vendor", "n2", "")
	pod, annotation := w.exporter("n1")
	w.topology("n1", annotation)
	w.notice()
	w.freeze()
	w.nodes("n2")
	w.nodeFeature(own, "reporter", "n1", "a.b=wanted")
	w.sweep(grace, "GET n2", "GET nodefeatures", "DELETE unwanted")
	w.sweep(grace - time.Second)
	w.left("wanted", "vendor", "reporter", "n1")

	// A pod that the cache has not seen yet.
	found := garbage{object: object{kind: cluster.NodeResourceTopology, name: "n1"}, node: "n1", pod: w.collector.caches.snapshot().topologies[0].pod}
	for _, want := range []bool{true, false} {
		if exists, err := w.collector.api.ownerExists(w.t.Context(), found); exists != want || err != nil {
			w.t.Errorf("the live read gave %t, %v", exists, err)
		}
		if want {
			w.removePod(pod)
		}
	}
}

func failedReads(_ *testing.T, w *world) {
	w.nodes("n1")
	w.topology("n1", own+"/"+noSuchID)
	w.nodeFeature("default", "vendor", "gone", "")
	w.featureSet(own, "old")
	w.nodeFeature(own, "first", "n1", "")
	w.nodeFeature(own, "second", "n1", "")
	w.notice()
	w.before = func(request string, r *http.Request) error {
		if query := r.URL.Query(); request == "GET nodefeatures" && !query.Has("continue") {
			query.Set("limit", "1")
			r.URL.RawQuery = query.Encode()
			return nil
		}
		return errors.New("cut off")
	}
	failing := []string{listPods, "GET gone", "GET nodefeatures", "GET nodefeatures"}
	w.sweep(grace, failing...)
	w.sweep(time.Second, failing...)
	w.sweep(time.Second)
	w.left("n1", "vendor", "old", "first", "second")
	w.before = nil
	w.sweep(time.Second, listPods, "DELETE n1", "GET gone", "DELETE vendor", "GET nodefeatures", "DELETE old")
	w.left("first", "second")
	w.counted(cluster.FeatureSet, 1, 2)
}

// timing runs the real loop.
func timing(t *testing.T, w *world) {
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() { w.collector.loop(ctx); close(done) }()
	defer func() { cancel(); <-done }()
	asleep := func() error {
		if !w.clock.HasWaiters() {
			return errors.New("the collector has set no timer")
		}
		return nil
	}
	testenv.Eventually(t, asleep)
	w.topology("gone", "")
	w.catchUp()
	start := w.clock.Now()
	for w.remaining() != nil && w.clock.Since(start) < time.Hour {
		w.clock.Step(grace / 10)
		testenv.Eventually(t, asleep)
	}
	if took := w.clock.Since(start); took < grace || took > grace*13/10 {
		t.Errorf("the object went after %s", took)
	}
}

// programs checks the flags and the wiring of the real binary.
func programs(t *testing.T, w *world) {
	as := w.As(t, "controller")
	run := func(args ...string) *testenv.Process {
		return testenv.Run(t, testenv.Build(t, "earmark"), append(args, "-kubeconfig", as.Kubeconfig), as.Env()...)
	}
	w.nodes("n1", "n2")
	w.topology("n1", own+"/"+noSuchID)
	w.featureSet(own, "old")
	w.nodeFeature("default", "vendor", "gone", "")
	controller := run("controller", "-gc-grace=200ms", "-config=", "-bind-address=127.0.0.1", "-port=0")
	testenv.Eventually(t, func() error { return w.remaining() })
	if code := controller.Stop(); code != 0 || !strings.Contains(controller.Output(), "which kept it fresh, does not exist") {
		t.Errorf("exit code %d, and the log:\n%s", code, controller.Output())
	}

	w.topology("n2", own+"/"+noSuchID)
	if cleaner := run("cleanup-topology"); cleaner.Wait() != 0 {
		t.Error(cleaner.Output())
	}
	w.left()

	w.topology("n2", own+"/"+noSuchID)
	outsideAPod := testenv.Run(t, testenv.Build(t, "earmark"), []string{"cleanup-topology", "-namespace", own, "-kubeconfig", as.Kubeconfig})
	if outsideAPod.Wait() != 0 {
		t.Error(outsideAPod.Output())
	}
	w.left()
}

func cleanup(t *testing.T, w *world) {
	w.nodes("n1", "n2", "plain", "foreign")
	pod, annotation := w.exporter("n1")
	w.AsPodOn(t, "agent", "n1")
	w.topology("n1", annotation)
	w.topology("n2", own+"/"+noSuchID)
	w.topology("plain", "")
	w.topology("foreign", "other/"+noSuchID)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	client, lists := w.collector.api.client, 0
	w.on("GET pods", func() {
		if lists++; lists == 2 {
			cancel()
		}
	})
	if n, err := RemoveTopologies(ctx, client, own); n != 0 || !errors.Is(err, ErrExportersRunning) {
		t.Errorf("with an exporter running: %d, %v", n, err)
	}
	w.left("n1", "n2", "plain", "foreign")

	lists = 0
	w.on("GET pods", func() {
		if lists++; lists == 2 {
			w.removePod(pod)
		}
	})
	if n, err := RemoveTopologies(t.Context(), client, own); n != 2 || err != nil {
		t.Errorf("once it has stopped: %d, %v", n, err)
	}
	w.left("plain", "foreign")

	if _, err := RemoveTopologies(t.Context(), rawClient(t, w.As(t, "agent").Config), own); err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("without permission: %v", err)
	}
}
