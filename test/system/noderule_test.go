package system

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/testenv"
)

func conditions(w *world) {
	node := w.addNode("conditions", func(n *corev1.Node) {
		n.Labels = map[string]string{"pool": "conditions"}
		n.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	})
	defer w.keep(node, "condition Ready=True")()
	w.report(node, "", "")
	rule := func(message string) object {
		return w.nodeRules("conditions", "pool: conditions", `name: r, for: 2s, `+w.when("broken")+`, labels: {broken: "1"},
			conditions: [{type: GPUMissing, reason: Fell, message: `+message+`}]`, `name: kubelet, conditions: [{type: Ready, status: "False"}]`)
	}
	condition := func(n *corev1.Node) corev1.NodeCondition {
		return n.Status.Conditions[slices.IndexFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == "GPUMissing" })]
	}
	rule("first").awaitStatus(earmark.ReasonFailing, func(s earmark.RuleStatus) bool { return strings.Contains(fmt.Sprint(s.Errors), "kubelet") })
	w.await(node, "condition GPUMissing=False")

	began := time.Now()
	report := w.report(node, `broken: "1"`, "")
	raised := condition(w.await(node, "condition GPUMissing=True", "broken=1"))
	if took := time.Since(began); took < 2*time.Second || raised.Reason != "Fell" || raised.Message != "first" {
		w.t.Errorf("after %s the condition is %+v", took, raised)
	}

	stayed := w.keep(node, "condition GPUMissing=True", "broken=1")
	report.delete()
	w.awaitHeld(node, "no NodeFeature")
	w.report(node, `broken: "1"`, "")
	last := rule("second")
	testenv.Eventually(w.t, func() error {
		if c := condition(w.get(node)); c.Message != "second" || !c.LastTransitionTime.Equal(&raised.LastTransitionTime) {
			return fmt.Errorf("the condition is %+v, and was %+v", c, raised)
		}
		return nil
	})
	stayed()

	report = w.report(node, "", "")
	stayed = w.keep(node, "condition GPUMissing=False", "!broken")
	report.delete()
	w.awaitHeld(node, "no NodeFeature")
	stayed()
	last.delete()
	w.await(node, "!condition GPUMissing")
}

func badExpression(w *world) {
	node := w.addNode("expression", func(n *corev1.Node) { n.Labels = map[string]string{"pool": "expression"} })
	w.report(node, "", "")
	w.nodeRules("expression", "pool: expression", `name: r, when: "1 < 2", labelExpressions: {sum: "string(1 + 2)"}`)
	defer w.keep(node, "sum=3")()
	rule := w.nodeRules("expression", "pool: expression", `name: r, when: "1 < (", labelExpressions: {sum: "string(1 + 2)"}`)
	status := rule.awaitStatus(earmark.ReasonFailing, func(s earmark.RuleStatus) bool { return s.HeldNodes == 1 })
	contains(w.t, status.Errors[0].Message, "spec.rules[0].when", "6")
	w.awaitHeld(node, "NodeRule expression")
}

func helperRule(w *world) {
	pool := func(n *corev1.Node) { n.Labels = map[string]string{"pool": "helper"} }
	well, sick := w.addNode("helper-well", pool), w.addNode("helper-sick", pool)
	w.report(well, "", `seen: "1"`)
	w.report(sick, `broken: "1"`, `seen: "1"`)
	w.await(well, "seen")
	w.await(sick, "seen")
	helper := `name: helper, vars: {helped: "1"}`
	w.nodeRules("helper", "pool: helper", helper, `name: r, labels: {sick: "1"}, `+w.when("broken")).
		awaitStatus(earmark.ReasonApplied, func(s earmark.RuleStatus) bool { return s.MatchedNodes == 1 })
	w.nodeRules("helper", "pool: helper", helper).
		awaitStatus(earmark.ReasonApplied, func(s earmark.RuleStatus) bool { return s.MatchedNodes == 2 })
}

func nodeFacts(w *world) {
	node := w.addNode("facts", func(n *corev1.Node) { n.Labels = map[string]string{"pool": "facts", "example.com/tier": "low"} })
	w.report(node, "", `feature.node.kubernetes.io/facts: "true"`)
	lacks := func(key string) string {
		return "matchFeatures: [{feature: node.label, matchExpressions: {" + key + ": {op: DoesNotExist}}}]"
	}
	w.nodeRules("facts", `pool: facts, feature.node.kubernetes.io/facts: "true"`,
		`name: would-loop, labels: {example.com/loop: "1"}, `+lacks("example.com/loop"),
		`name: overwrites, labels: {example.com/tier: high}, matchFeatures: [{feature: node.label, matchExpressions: {example.com/tier: {op: In, value: [low]}}}]`,
		`name: copies, labels: {name: "@node.info.name", rack: "@node.annotation.example.com/rack"}`)
	stayed := w.keep(node, "example.com/loop=1", "example.com/tier=high", "name=facts")
	w.patchNode(node, "person", `{"metadata":{"annotations":{"example.com/rack":"r7"}}}`)
	w.await(node, "rack=r7")
	stayed()
	w.patchNode(node, "person", `{"metadata":{"labels":{"pool":"other"}}}`)
	w.await(node, "!example.com/loop", "example.com/tier=low", "!rack")
}

func startUpGate(w *world) {
	w.rules("gate", `name: r, `+w.when("gpu")+`, taints: [{key: example.com/gpu, effect: NoExecute}]`)
	early := w.nodeRules("gate", "pool: gated", `name: r, labels: {pool: "1"}`)
	node := w.addNode("gated", func(n *corev1.Node) {
		n.Labels = map[string]string{"pool": "gated"}
		n.Spec.Taints = []corev1.Taint{{Key: earmark.UndiscoveredTaint, Effect: corev1.TaintEffectNoSchedule}}
	})
	early.awaitStatus(earmark.ReasonApplied, func(s earmark.RuleStatus) bool { return s.MatchedNodes == 1 })
	w.report(node, `gpu: "1"`, `a: "1"`)
	w.await(node, "!taint earmark.dev/undiscovered")
	versions := w.versions(node)
	if len(versions) != 2 {
		w.t.Fatalf("the Node has %d versions, want its first and one write", len(versions))
	}
	testenv.Must(w.t, check(versions[1], "a=1", "pool=1", "taint example.com/gpu=:NoExecute"))
}
