package system

import (
	"fmt"
	"slices"
	"strings"

	earmark "earmark.dev/earmark/api/v1alpha1"
)

func (w *world) fleet(prefix string, size int, attributes string) []string {
	nodes := make([]string, size)
	for i := range nodes {
		nodes[i] = w.addNode(fmt.Sprintf("%s-%02d", prefix, i))
		w.report(nodes[i], attributes, `seen: "1"`)
	}
	for _, node := range nodes {
		w.await(node, "seen=1")
	}
	return nodes
}

func (w *world) count(nodes []string, expectation string) int {
	return len(slices.DeleteFunc(slices.Clone(nodes), func(node string) bool { return check(w.get(node), expectation) != nil }))
}

const evicts = `, labels: {matched: "1"}, taints: [{key: example.com/evict, effect: NoExecute}]`

func brakeInAdvance(w *world) {
	nodes := w.fleet("advance", 11, `x: "1"`)
	rule := w.rules("advance", `name: r, `+w.when("x")+evicts)
	status := rule.awaitStatus(earmark.ReasonBraked, func(s earmark.RuleStatus) bool { return s.WaitingNodes == 11 })
	contains(w.t, status.Conditions[0].Message, "earmark.dev/brake-limit=11")
	w.awaitEvent("advance", earmark.ReasonBraked, "may disrupt 10 nodes in an hour")
	for _, node := range nodes {
		w.await(node, "matched=1", "!taint example.com/evict")
	}

	joiner := w.addNode("advance-joiner")
	w.report(joiner, `x: "1"`, "")
	defer w.keep(joiner, "taint example.com/evict")()

	rule.annotate(earmark.BrakeLimitAnnotation, "lots")
	rule.awaitStatus(earmark.ReasonBraked, func(s earmark.RuleStatus) bool {
		return len(s.Errors) == 1 && strings.Contains(s.Errors[0].Message, `"lots"`)
	})
	rule.annotate(earmark.BrakeLimitAnnotation, "11")
	for _, node := range nodes {
		w.await(node, "taint example.com/evict=:NoExecute")
	}
}

func brakeTrickle(w *world) {
	nodes := w.fleet("trickle", 13, "")
	rule := w.nodeRules("trickle", "", `name: r, `+w.when("broken")+evicts)
	rule.awaitStatus(earmark.ReasonApplied, func(earmark.RuleStatus) bool { return true })
	for _, node := range nodes {
		w.report(node, `broken: "1"`, `seen: "1"`)
		w.await(node, "matched=1")
	}
	rule.awaitStatus(earmark.ReasonBraked, func(s earmark.RuleStatus) bool { return s.WaitingNodes == 3 && s.MatchedNodes == 13 })
	if got := w.count(nodes, "taint example.com/evict"); got != 10 {
		w.t.Errorf("%d nodes are tainted, want 10", got)
	}
}

func brakeAcrossRestart(w *world) {
	c := w.startController()
	nodes := w.fleet("restart", 12, "")
	rule := w.nodeRules("restart", "", `name: r, conditions: [{type: Broken}], labels: {matched: "1"}, `+w.when("broken"))
	for _, node := range nodes[:10] {
		w.await(node, "condition Broken=False")
		w.report(node, `broken: "1"`, `seen: "1"`)
		w.await(node, "condition Broken=True")
	}
	// A node that has recovered was disrupted all the same.
	w.report(nodes[0], "", `seen: "1"`)
	w.await(nodes[0], "condition Broken=False")
	c.Kill()

	defer w.keep(nodes[10], "condition Broken=False")()
	w.report(nodes[10], `broken: "1"`, `seen: "1"`)
	w.startController().awaitMetric(w.t, "earmark_brake_waiting_nodes", 1)
	rule.awaitStatus(earmark.ReasonBraked, func(s earmark.RuleStatus) bool { return s.WaitingNodes == 1 })
	w.await(nodes[10], "matched=1")
}

func removalBrake(w *world) {
	w.startController("-options", `{labelRemovalBrake: "2"}`)
	nodes := w.fleet("removal", 3, `x: "1"`)
	rule := w.rules("removal", `name: r, labels: {a: "1"}, `+w.when("x"))
	var stayed []func()
	for _, node := range nodes {
		stayed = append(stayed, w.keep(node, "a=1"))
	}
	rule.delete()
	for i, node := range nodes {
		w.awaitHeld(node, "labelRemovalBrake")
		stayed[i]()
	}
	w.rules("removal", `name: r`).annotate(earmark.BrakeLimitAnnotation, "100%")
	for _, node := range nodes {
		w.await(node, "!a", notHeld)
	}
}
