package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

// world is a cluster, and a Controller with the chart's permissions whose passes and clock the test drives.
type world struct {
	*testenv.Cluster
	t          *testing.T
	clock      *clocktesting.FakeClock
	events     *record.FakeRecorder
	controller *Controller
	stop       func()
}

func newWorld(t *testing.T, c *testenv.Cluster) *world {
	w := &world{Cluster: c, t: t, clock: clocktesting.NewFakeClock(time.Now()), events: record.NewFakeRecorder(100)}
	t.Cleanup(func() {
		w.stop()
		for _, kind := range []client.Object{&nfdv1.NodeFeatureGroup{}, &nfdv1.NodeFeature{}, &corev1.Node{}} {
			testenv.Must(t, c.Client.DeleteAllOf(context.Background(), kind, client.InNamespace(testenv.Namespace)))
		}
	})
	w.start()
	return w
}

func (w *world) start() {
	clients, err := cluster.NewClients(w.As(w.t, "controller").Config)
	testenv.Must(w.t, err)
	p, err := policy.New(policy.Settings{Config: policy.DefaultConfig(), Namespace: testenv.Namespace})
	testenv.Must(w.t, err)
	store := cluster.NewStore(p)
	w.controller = New(store, clients.Raw, w.events, w.clock, prometheus.NewRegistry())

	ctx, cancel := context.WithCancel(w.t.Context())
	var running sync.WaitGroup
	w.stop = func() { cancel(); running.Wait() }
	watcher := cluster.NewWatcher(store, clients, nil)
	running.Go(func() { watcher.Run(ctx) })
	testenv.Eventually(w.t, watcher.Err)
	running.Go(func() { w.controller.follow(ctx) })
}

// node gives a Node that reports a model, under a host name that is not the Node's.
func (w *world) node(name, model string, annotations ...string) {
	w.Apply(w.t, fmt.Sprintf(`
{apiVersion: v1, kind: Node, metadata: {name: %[1]s}}
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeature
metadata: {name: %[1]s, labels: {nfd.node.kubernetes.io/node-name: %[1]s}, annotations: {%[3]s}}
spec: {features: {attributes: {test.gpu: {elements: {model: %[2]q}}, system.name: {elements: {nodename: forged}}}}}`,
		name, model, strings.Join(annotations, ",")))
	w.await(name, func(in decide.Input) bool {
		return len(in.Objects) > 0 && slices.ContainsFunc(in.Objects, func(o *report.Object) bool {
			return o.Features["test.gpu"].Equal(feature.Attributes(map[string]string{"model": model})) && len(o.Unreadable) == len(annotations)
		})
	})
}

// await waits until the store shows something about a node, and has said so.
func (w *world) await(node string, holds func(decide.Input) bool) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		if in, _ := w.controller.store.Input(node, w.clock.Now()); !holds(in) {
			return errors.New("the store is behind")
		}
		return nil
	})
}

func (w *world) group(name string, rules ...string) {
	w.Apply(w.t, fmt.Sprintf("{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeatureGroup, metadata: {name: %s}, spec: {featureGroupRules: [%s]}}", name, strings.Join(rules, ",")))
}

func modelRule(op, value string) string {
	return fmt.Sprintf("{name: model, matchFeatures: [{feature: test.gpu, matchExpressions: {model: {op: %s, value: [%q]}}}]}", op, value)
}

func (w *world) read(name string) (*nfdv1.NodeFeatureGroup, []string) {
	var g nfdv1.NodeFeatureGroup
	testenv.Must(w.t, w.Client.Get(w.t.Context(), client.ObjectKey{Namespace: testenv.Namespace, Name: name}, &g))
	var members []string
	for _, node := range g.Status.Nodes {
		members = append(members, node.Name)
	}
	return &g, members
}

// until makes passes, with the clock standing still, until check is content.
func (w *world) until(check func() error) {
	w.t.Helper()
	testenv.Eventually(w.t, func() error {
		w.controller.pass(w.t.Context())
		return check()
	})
}

func (w *world) status(name string, want ...string) {
	w.t.Helper()
	w.until(func() error {
		if _, got := w.read(name); !slices.Equal(got, want) {
			return fmt.Errorf("%s has %d members, %.200s; want %d, %.200s", name, len(got), fmt.Sprint(got), len(want), fmt.Sprint(want))
		}
		return nil
	})
}

// evaluated waits for that many more evaluations than the last call saw, and no more.
func (w *world) evaluated(since, more float64) {
	w.t.Helper()
	w.until(func() error {
		if got := w.evaluations() - since; got < more {
			return fmt.Errorf("%v evaluations, want %v", got, more)
		} else if got > more {
			w.t.Fatalf("%v evaluations, want %v", got, more)
		}
		return nil
	})
}

func (w *world) evaluations() float64 { return testutil.ToFloat64(w.controller.evaluations) }

func (w *world) wrote(want float64) {
	w.t.Helper()
	w.controller.pass(w.t.Context())
	if got := testutil.ToFloat64(w.controller.updates); got != want {
		w.t.Errorf("%v writes, want %v", got, want)
	}
}

func (w *world) event(want string) {
	w.t.Helper()
	w.until(func() error {
		if len(w.events.Events) == 0 {
			return errors.New("no Event")
		}
		return nil
	})
	if got := <-w.events.Events; !strings.Contains(got, want) || len(w.events.Events) > 0 {
		w.t.Errorf("got the Event %q and %d more, want only %q", got, len(w.events.Events), want)
	}
}

func TestGroups(t *testing.T) {
	c := testenv.Start(t, testenv.Options{})
	c.InstallCRDs(t)
	c.InstallChart(t)
	t.Run("membership", func(t *testing.T) { membership(newWorld(t, c)) })
	t.Run("only what changed is evaluated", func(t *testing.T) { incremental(newWorld(t, c)) })
	t.Run("writes are paced", func(t *testing.T) { pacing(t, newWorld(t, c)) })
	t.Run("doubt keeps the status, across a restart too", func(t *testing.T) { doubt(t, newWorld(t, c)) })
	t.Run("a vendor's features outlast its object briefly", func(t *testing.T) { vendorLeaves(t, newWorld(t, c)) })
	t.Run("a faulty rule gives an Event", func(t *testing.T) { faultyRules(newWorld(t, c)) })
	t.Run("on by default in the program", func(t *testing.T) { program(t, newWorld(t, c)) })
	t.Run("10,000 members", func(t *testing.T) { tenThousand(t, newWorld(t, c)) })
	t.Run("10,000 members under NFD's CRD", func(t *testing.T) {
		c.InstallCRDs(t, repo.NFD(t, "crds"))
		tenThousand(t, newWorld(t, c))
	})
}

func membership(w *world) {
	w.node("c", "h100")
	w.node("a", "a100")
	w.node("b", "t4")
	w.Apply(w.t, "{apiVersion: v1, kind: Node, metadata: {name: silent}}")
	w.await("silent", func(in decide.Input) bool { return in.Node != nil })
	w.group("either", modelRule("In", "h100"), strings.Replace(modelRule("In", "a100"), "name: model", "name: other", 1))
	w.group("all", "{name: always}")
	w.group("vars", "{name: first, vars: {x: set}, matchFeatures: [{feature: test.gpu, matchExpressions: {model: {op: In, value: [t4]}}}]}")
	w.group("private", "{name: second, matchFeatures: [{feature: rule.matched, matchExpressions: {x: {op: Exists}}}]}", modelRule("In", "a100"))
	w.status("either", "a", "c")
	w.status("all", "a", "b", "c")
	w.status("vars", "b")
	w.status("private", "a")

	w.clock.Step(writeEvery)
	testenv.Must(w.t, w.Client.Delete(w.t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "c"}}))
	w.status("either", "a")

	w.clock.Step(writeEvery)
	g, _ := w.read("either")
	testenv.Must(w.t, w.Client.Status().Patch(w.t.Context(), g, client.RawPatch(types.MergePatchType, []byte(`{"status":{"nodes":[{"name":"b"}]}}`))))
	w.status("either", "a")

	testenv.Must(w.t, w.Client.Delete(w.t.Context(), g))
	w.group("either", modelRule("In", "t4"))
	w.status("either", "b")
}

func incremental(w *world) {
	for _, name := range []string{"a", "b", "c"} {
		w.node(name, "t4")
	}
	w.stop()
	w.start()
	w.group("one", modelRule("In", "t4"))
	w.group("two", modelRule("In", "t4"))
	w.evaluated(0, 6)
	w.node("a", "h100")
	w.evaluated(6, 2)
	w.group("two", modelRule("In", "h100"))
	w.evaluated(8, 3)
	w.clock.Step(time.Hour)
	w.status("two", "a")
	w.evaluated(11, 0)
}

func pacing(t *testing.T, w *world) {
	w.node("a", "t4")
	w.group("g", modelRule("In", "t4"))
	w.status("g", "a")
	change := func(node, model string) {
		w.node(node, model)
		w.until(func() error {
			if w.controller.groups["g"].members.Has(node) != (model == "t4") {
				return errors.New("not evaluated yet")
			}
			return nil
		})
	}
	change("b", "t4")
	change("c", "t4")
	w.clock.Step(writeEvery - time.Millisecond)
	w.wrote(1)
	if next := w.controller.pass(t.Context()); next.Sub(w.clock.Now()) != time.Millisecond {
		t.Errorf("would wake after %s", next.Sub(w.clock.Now()))
	}
	w.clock.Step(time.Millisecond)
	w.wrote(2)
	w.status("g", "a", "b", "c")

	// A change that is undone in time is never written.
	change("a", "h100")
	change("a", "t4")
	w.clock.Step(writeEvery)
	w.wrote(2)

	w.stop()
	w.start()
	w.evaluated(0, 3)
	w.clock.Step(time.Hour)
	w.wrote(0)
	change("a", "h100")
	w.wrote(1)
}

func doubt(t *testing.T, w *world) {
	const unreadable = `earmark.dev/unreadable: '[{"features":["test.gpu"],"reason":"busy"}]'`
	for node, model := range map[string]string{"in": "t4", "out": "h100", "silent": "t4", "gone": "t4", "changed": "t4"} {
		w.node(node, model)
	}
	w.group("g", modelRule("In", "t4"))
	w.status("g", "changed", "gone", "in", "silent")

	w.node("in", "h100", unreadable)
	w.node("out", "t4", unreadable)
	testenv.Must(t, w.Client.Delete(t.Context(), &nfdv1.NodeFeature{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.Namespace, Name: "silent"}}))
	w.node("changed", "h100")
	w.clock.Step(writeEvery)
	w.status("g", "gone", "in", "silent")

	w.stop()
	testenv.Must(t, w.Client.Delete(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "gone"}}))
	w.start()
	w.status("g", "in", "silent")

	w.node("in", "h100")
	w.clock.Step(writeEvery)
	w.status("g", "silent")
}

func vendorLeaves(t *testing.T, w *world) {
	w.node("a", "t4")
	w.Apply(t, `
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeature
metadata: {name: vendor, labels: {nfd.node.kubernetes.io/node-name: a}}
spec: {features: {flags: {vendor.card: {elements: {present: {}}}}}}`)
	w.group("g", "{name: card, matchFeatures: [{feature: vendor.card}]}")
	w.status("g", "a")

	// The node controller keeps this record.
	vendors := map[ledger.Source]ledger.Vendor{
		ledger.FromNodeFeature.Source(testenv.Namespace, "vendor"): {Features: []string{"vendor.card"}, RemoveAfter: w.clock.Now().Add(decide.VendorGrace)},
	}
	for _, entry := range ledger.NamesFor("").Entries(ledger.Ledger{Memory: ledger.Memory{Reported: true, Vendors: vendors}}, nil, "") {
		if !entry.Absent {
			w.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: a, annotations: {%s: %q}}}", entry.Name, entry.Text))
		}
	}
	w.await("a", func(in decide.Input) bool { return len(in.Node.Annotations) > 0 })
	testenv.Must(t, w.Client.Delete(t.Context(), &nfdv1.NodeFeature{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.Namespace, Name: "vendor"}}))
	w.await("a", func(in decide.Input) bool { return len(in.Objects) == 1 })
	w.clock.Step(writeEvery)
	w.until(func() error {
		if w.controller.revisit["a"].IsZero() {
			return errors.New("the vendor's absence is not noticed yet")
		}
		return nil
	})
	w.wrote(1)
	w.clock.Step(decide.VendorGrace)
	w.status("g")
}

func faultyRules(w *world) {
	w.node("a", "7")
	w.node("b", "3")
	w.group("g", modelRule("Gt", "5"))
	w.status("g", "a")

	w.node("a", "many")
	w.event("Warning RuleFailed rule model on node a: ")
	w.node("b", "few")
	w.group("g", modelRule("InRegexp", "("))
	w.event("Warning InvalidRule spec.featureGroupRules[0].matchFeatures[0]")
	w.clock.Step(writeEvery)
	w.wrote(1)
}

func program(t *testing.T, w *world) {
	as := w.As(t, "controller")
	testenv.Run(t, testenv.Build(t, "earmark"), []string{"controller", "-kubeconfig", as.Kubeconfig, "-config=", "-bind-address=127.0.0.1", "-port=0"}, as.Env()...)
	w.node("a", "t4")
	w.group("wired", modelRule("In", "t4"), modelRule("InRegexp", "("))
	testenv.Eventually(t, func() error {
		g, members := w.read("wired")
		var events corev1.EventList
		testenv.Must(t, w.Client.List(t.Context(), &events, client.MatchingFields{"involvedObject.uid": string(g.UID), "reason": reasonInvalidRule}))
		if len(members) != 1 || len(events.Items) == 0 {
			return fmt.Errorf("got the members %v and %d Events", members, len(events.Items))
		}
		return nil
	})
}

// tenThousand puts the Nodes straight into the store: only the group's object is at issue.
func tenThousand(t *testing.T, w *world) {
	if testing.Short() {
		t.Skip("slow with the race detector")
	}
	store := w.controller.store
	var names []string
	for i := range 10_000 {
		name := fmt.Sprintf("gke-production-training-gpu-a3-highgpu-8g-pool-4f9c2d1e-%05d.us-central1-a.c.example-project.internal", i)
		names = append(names, name)
		store.NodeSink().Put(cluster.ShrinkNode(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		store.NodeFeatureSink().Put(&report.Object{Namespace: testenv.Namespace, Name: name, Node: name})
	}
	w.group("all", "{name: always}")
	w.status("all", names...)
	// It must still be possible to change the group, and its members.
	w.group("all", "{name: renamed}")
	store.NodeSink().Remove(store.Node(names[0]))
	w.clock.Step(writeEvery)
	w.status("all", names[1:]...)

	// Too many to store: the status stays, and the group says why.
	for _, name := range names {
		name += "." + strings.Repeat("x", 60)
		store.NodeSink().Put(cluster.ShrinkNode(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}))
		store.NodeFeatureSink().Put(&report.Object{Namespace: testenv.Namespace, Name: name, Node: name})
	}
	w.clock.Step(writeEvery)
	w.event("StatusNotWritten cannot store the 19999 members")
	w.status("all", names[1:]...)
}
