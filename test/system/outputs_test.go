package system

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/testenv"
)

// TestOneController has the cases that can share a controller. Each has its own nodes, and rules on its own feature.
func TestOneController(t *testing.T) {
	t.Parallel()
	w := newWorld(t, testenv.Options{})
	w.startController()
	for name, test := range map[string]func(*world){
		"every kind of output comes and goes":       everyOutput,
		"what is removed by hand is repaired":       repairs,
		"a person's labels stay theirs":             foreignLabels,
		"two rules give one taint":                  sharedTaint,
		"an invalid output harms no other":          invalidOutput,
		"a vendor's outputs outlast its rollout":    vendorGrace,
		"a NodeFeature moves to another node":       movedFeature,
		"a competing writer is named":               competingWriter,
		"a record from a later release is left":     laterRecord,
		"an edited ledger cannot move other keys":   forgedLedger,
		"the start-up gate lifts with the labels":   startUpGate,
		"an excess known in advance waits whole":    brakeInAdvance,
		"a trickle stops at the limit":              brakeTrickle,
		"conditions follow a lasting match":         conditions,
		"a bad expression keeps the last outputs":   badExpression,
		"a helper rule is no match":                 helperRule,
		"rules see the Node, but not their outputs": nodeFacts,
	} {
		w.run(name, func(w *world) {
			w.t.Parallel()
			test(w)
		})
	}
}

func everyOutput(w *world) {
	node := w.addNode("outputs")
	w.report(node, `gpu: "8", memory: 1Gi`, `feature.node.kubernetes.io/built-in: "true", bare: x`)
	rule := w.rules("outputs", `name: all, `+w.when("gpu")+fmt.Sprintf(`,
		labels: {gpu: "true", example.com/count: "@%[1]s.gpu"}, annotations: {note: "any text, here"},
		extendedResources: {example.com/memory: "@%[1]s.memory"},
		taints: [{key: example.com/z, effect: NoSchedule}, {key: example.com/a, value: v, effect: PreferNoSchedule}]`, w.feature()))
	defer w.keep(node, "built-in=true", "bare=x")()
	n := w.await(node, "gpu=true", "example.com/count=8", "annotation note=any text, here", "resource example.com/memory=1Gi",
		"taint example.com/z=:NoSchedule", "taint example.com/a=v:PreferNoSchedule",
		"annotation nfd.node.kubernetes.io/feature-labels=bare,built-in,example.com/count,gpu",
		"annotation nfd.node.kubernetes.io/feature-annotations=note",
		"annotation nfd.node.kubernetes.io/extended-resources=example.com/memory",
		"annotation nfd.node.kubernetes.io/taints=example.com/z:NoSchedule,example.com/a=v:PreferNoSchedule")
	if q := n.Status.Allocatable["example.com/memory"]; q.String() != "1Gi" {
		w.t.Errorf("allocatable is %s", &q)
	}
	rule.awaitStatus(earmark.ReasonApplied, func(s earmark.RuleStatus) bool { return s.MatchedNodes == 1 })

	rule.delete()
	w.await(node, "!gpu", "!example.com/count", "!annotation note", "!resource example.com/memory", "!taint example.com/z", "!taint example.com/a",
		"annotation nfd.node.kubernetes.io/feature-labels=bare,built-in", "!annotation nfd.node.kubernetes.io/extended-resources",
		"!annotation nfd.node.kubernetes.io/taints", notHeld)
	// A crash between two patches must orphan nothing.
	for _, n := range w.versions(node) {
		if check(n, "gpu") == nil {
			testenv.Must(w.t, check(n, "taint example.com/z", "annotation nfd.node.kubernetes.io/taints"))
		}
		if check(n, "resource example.com/memory") == nil {
			testenv.Must(w.t, check(n, "annotation nfd.node.kubernetes.io/extended-resources"))
		}
	}
}

func repairs(w *world) {
	node := w.addNode("repairs")
	w.report(node, `x: "1"`, `a: "1"`)
	w.rules("repairs", `name: r, `+w.when("x")+`, taints: [{key: example.com/t, effect: NoExecute, timeAdded: "2020-01-01t00:00:00z"}], extendedResources: {example.com/r: "2"}`)
	whole := []string{"a=1", "taint example.com/t=:NoExecute", "resource example.com/r=2", "annotation nfd.node.kubernetes.io/feature-labels=a"}
	w.await(node, whole...)
	for _, damage := range []string{
		`{"metadata":{"labels":{"feature.node.kubernetes.io/a":null}}}`,
		`{"metadata":{"labels":{"feature.node.kubernetes.io/a":"wrong"}}}`,
		`{"spec":{"taints":null}}`,
		`{"metadata":{"annotations":{"earmark.dev/record":"{not json"}}}`,
		`{"metadata":{"annotations":{"nfd.node.kubernetes.io/feature-labels":null,"nfd.node.kubernetes.io/taints":null}}}`,
	} {
		w.patchNode(node, "person", damage)
		w.await(node, whole...)
	}
	// A kubelet that registers again zeroes extended resources.
	w.patchNode(node, "kubelet", `{"status":{"capacity":{"example.com/r":"0"}}}`, "status")
	w.await(node, whole...)
}

func foreignLabels(w *world) {
	node := w.addNode("foreign", func(n *corev1.Node) {
		n.Labels = map[string]string{"example.com/same": "true", "example.com/other": "mine"}
		n.Spec.Taints = []corev1.Taint{{Key: "example.com/t", Effect: corev1.TaintEffectNoSchedule}}
	})
	defer w.keep(node, "example.com/same=true", "example.com/other", "taint example.com/t=:NoSchedule")()
	w.report(node, `x: "1"`, "")
	rule := w.rules("foreign", `name: r, `+w.when("x")+`, labels: {example.com/same: "true", example.com/other: rules, example.com/new: "1"}, taints: [{key: example.com/t, effect: NoSchedule}]`)
	w.await(node, "example.com/new=1", "example.com/other=rules", "annotation nfd.node.kubernetes.io/feature-labels=example.com/new,example.com/other")
	rule.delete()
	w.await(node, "!example.com/new", "example.com/other=mine")
}

func sharedTaint(w *world) {
	node := w.addNode("shared-taint")
	w.report(node, `x: "1"`, "")
	taint := `, taints: [{key: example.com/gpu, value: v, effect: NoSchedule}]`
	first := w.rules("shared-a", `name: r, labels: {a: "1"}, `+w.when("x")+taint)
	second := w.rules("shared-b", `name: r, labels: {b: "1"}, `+w.when("x")+taint)
	w.await(node, "a", "b")
	stayed := w.keep(node, "taint example.com/gpu=v:NoSchedule", "annotation nfd.node.kubernetes.io/taints=example.com/gpu=v:NoSchedule")
	second.delete()
	w.await(node, "!b")
	stayed()
	first.delete()
	w.await(node, "!taint example.com/gpu")
}

func invalidOutput(w *world) {
	node := w.addNode("invalid")
	rule := w.rules("invalid", `name: r, `+w.when(`"n"`)+fmt.Sprintf(`, extendedResources: {example.com/n: "@%s.n"}`, w.feature()))
	w.report(node, `"n": "4"`, "")
	defer w.keep(node, "resource example.com/n=4")()

	w.report(node, `"n": "-4"`, `good: "1", bad: "no spaces", kubernetes.io/mine: x`)
	w.await(node, "good=1", "!bad", "!kubernetes.io/mine")
	w.awaitHeld(node, "the quantity -4 is negative")
	w.awaitEvent(node, "KeyRefused", "label feature.node.kubernetes.io/bad")
	status := rule.awaitStatus(earmark.ReasonFailing, func(s earmark.RuleStatus) bool { return s.HeldNodes == 1 })
	if want := (earmark.RuleError{Rule: "r", Message: "resource example.com/n: the quantity -4 is negative", Nodes: 1, ExampleNode: node}); !slices.Equal(status.Errors, []earmark.RuleError{want}) {
		w.t.Errorf("errors are %+v, want %+v", status.Errors, want)
	}
}

func vendorGrace(w *world) {
	node := w.addNode("vendor")
	w.report(node, "", `own: "1"`)
	w.rules("vendor", `name: r, labels: {derived: "1"}, matchFeatures: [{feature: vendor.card, matchExpressions: {model: {op: Exists}}}]`)
	publish := func() object {
		return w.nodeFeature("default", "card", node, "vendor.card", "model: x", `vendor.example.com/card: x`)
	}
	vendor := publish()
	defer w.keep(node, "own=1")()
	stayed := w.keep(node, "derived=1", "vendor.example.com/card=x")

	vendor.delete()
	w.awaitHeld(node, "NodeFeature default/card has gone")
	vendor = publish()
	w.await(node, notHeld)
	stayed()

	deleted := time.Now()
	vendor.delete()
	w.await(node, "!derived", "!vendor.example.com/card", notHeld)
	if took := time.Since(deleted); took < decide.VendorGrace {
		w.t.Errorf("the outputs went after %s", took)
	}
}

func movedFeature(w *world) {
	from, to := w.addNode("moved-from"), w.addNode("moved-to")
	w.nodeFeature("default", "moving", from, "vendor.moving", "", `moving: "1"`)
	w.await(from, "moving=1")
	w.nodeFeature("default", "moving", to, "vendor.moving", "", `moving: "1"`)
	w.await(to, "moving=1")
	w.await(from, "!moving")
}

func competingWriter(w *world) {
	// The API server tracks field managers only on an object that was created with some field.
	node := w.addNode("contested", func(n *corev1.Node) { n.Labels = map[string]string{"kubernetes.io/os": "linux"} })
	w.report(node, "", `example.com/x: ours`)
	for range 6 {
		w.await(node, "example.com/x=ours")
		w.patchNode(node, "rival-operator", `{"metadata":{"labels":{"example.com/x":"theirs"}}}`)
	}
	w.awaitEvent(node, "CompetingWriter", "rival-operator keeps undoing label example.com/x")
	w.report(node, "", `example.com/x: ours, other: "1"`)
	w.await(node, "other=1", "example.com/x=ours")
}

func laterRecord(w *world) {
	node := w.addNode("later", func(n *corev1.Node) {
		n.Labels = map[string]string{"feature.node.kubernetes.io/old": "1"}
		n.Annotations = map[string]string{"earmark.dev/record": `{"v":2,"from":7}`, "nfd.node.kubernetes.io/feature-labels": "old"}
	})
	defer w.keep(node, "old=1", "!new", `annotation earmark.dev/record={"v":2,"from":7}`)()
	w.report(node, "", `new: "1"`)
	w.awaitEvent(node, "WriteFailed", "has format 2")
}

func forgedLedger(w *world) {
	node := w.addNode("forged", func(n *corev1.Node) {
		n.Labels = map[string]string{"node-restriction.kubernetes.io/tenant": "a", "node-role.kubernetes.io/worker": "x"}
		n.Spec.Taints = []corev1.Taint{{Key: "node.kubernetes.io/out-of-service", Effect: corev1.TaintEffectNoSchedule}}
		n.Annotations = map[string]string{
			"nfd.node.kubernetes.io/feature-labels": "node-restriction.kubernetes.io/tenant,node-role.kubernetes.io/worker",
			"nfd.node.kubernetes.io/taints":         "node.kubernetes.io/out-of-service:NoSchedule",
			"earmark.dev/record": `{"v":1,"from":{"nfr/x/y":["l:node-restriction.kubernetes.io/tenant","l:node-role.kubernetes.io/worker"]},
				"displaced":{"l:node-restriction.kubernetes.io/tenant":["b","",""],"l:node-role.kubernetes.io/worker":["y","",""]}}`,
		}
	})
	defer w.keep(node, "node-restriction.kubernetes.io/tenant=a", "taint node.kubernetes.io/out-of-service", "!node-role.kubernetes.io/worker=y")()
	w.report(node, "", `seen: "1"`)
	w.await(node, "seen=1")
}
