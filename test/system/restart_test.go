package system

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/testenv"
)

// TestOwnControllers has the cases that start and stop controllers, one after another.
func TestOwnControllers(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	w := newWorld(t, testenv.Options{})
	w.run("a lost NodeFeature holds through a restart and a rule edit", lostNodeFeature)
	w.run("a broken rule holds, with those that rest on it", brokenRule)
	w.run("a restart and a kubelet's heartbeat cost no write", quietRestart)
	w.run("the brake counts across a restart", brakeAcrossRestart)
	w.run("the removal brake", removalBrake)
	w.run("what NFD left is adopted", adoption)
	w.run("restrictions", restrictions)
	w.run("bare keys", bareKeys)
	w.run("two instances", twoInstances)
	w.run("a standby takes over", failover)
	w.run("prune", pruning)
	w.run("prune tries again", pruneRetries)
	w.run("prune and the Lease", pruneAndLease)
	w.run("bad settings", badSettings)
	w.run("deleted CRDs hold", deletedCRDs)
	w.run("under NFD's CRD an error is an Event", nfdCRD)
}

func lostNodeFeature(w *world) {
	c := w.startController()
	node, witness := w.addNode("lost"), w.addNode("witness")
	report := w.report(node, `x: "1"`, `a: "1"`)
	w.report(witness, `x: "1"`, "")
	outputs := `, taints: [{key: example.com/t, effect: NoSchedule}], extendedResources: {example.com/r: "1"}`
	w.rules("lost", `name: r, labels: {b: "1"}, `+w.when("x")+outputs)
	stayed := w.keep(node, "a=1", "b=1", "taint example.com/t", "resource example.com/r=1")

	report.delete()
	held := w.awaitHeld(node, "no NodeFeature")
	c.awaitMetric(w.t, "earmark_nodes_held", 1)
	c.awaitMetric(w.t, "earmark_nodes_silent", 1)
	c.Kill()
	w.startController()
	w.rules("lost", `name: r, labels: {b: "2"}, `+w.when("x")+outputs, `name: everywhere, labels: {c: "1"}`)
	w.await(witness, "b=2")
	w.await(node, "c=1", "annotation earmark.dev/held="+held, "annotation nfd.node.kubernetes.io/feature-labels=a,b,c")
	stayed()

	w.report(node, `x: "1"`, "")
	w.await(node, "!a", "b=2", notHeld)
}

func brokenRule(w *world) {
	c := w.startController()
	node := w.addNode("broken")
	w.report(node, `x: "1"`, "")
	source := func(name, template string, siblings ...string) object {
		return w.rules("a-source", append(siblings, fmt.Sprintf(`name: %s, labelsTemplate: %q, %s`, name, template, w.when("x")))...)
	}
	source("template", "gpu=yes", `name: sibling, labels: {sibling: "1"}`)
	w.rules("b-dependent", `name: r, labels: {dependent: "@rule.matched.gpu"}, matchFeatures: [{feature: rule.matched, matchExpressions: {gpu: {op: Exists}}}]`,
		`name: negative, labels: {no-gpu: "1"}, matchFeatures: [{feature: rule.matched, matchExpressions: {gpu: {op: DoesNotExist}}}]`)
	other := w.rules("c-other", `name: r, labels: {other: "1"}`)
	w.await(node, "other=1", "sibling=1")
	stayed := w.keep(node, "gpu=yes", "dependent=yes", "!no-gpu")

	rule := source("template", "gpu={{ .no.such }}")
	w.await(node, "!sibling")
	w.awaitHeld(node, `NodeFeatureRule a-source, rule "template"`)
	rule.awaitStatus(earmark.ReasonFailing, func(s earmark.RuleStatus) bool {
		return s.HeldNodes == 1 && len(s.Errors) == 1 && s.Errors[0].ExampleNode == node
	})
	w.awaitEvent("a-source", earmark.ReasonFailing, "labelsTemplate")
	c.awaitMetric(w.t, "earmark_rules_failing", 1)

	c.Kill()
	other.delete()
	source("renamed", "gpu={{ if }}")
	w.startController()
	w.await(node, "!other")
	w.rules("c-other", `name: r, labels: {another: "1"}`)
	w.await(node, "another=1")
	stayed()

	source("renamed", "cpu=yes")
	w.await(node, "cpu=yes", "!gpu", "!dependent", "no-gpu=1", notHeld)
}

// requests counts what the API server has answered about Earmark's kinds and Nodes, less the watches.
func (w *world) requests(verbs ...string) int {
	text, err := w.Clientset.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(context.Background())
	testenv.Must(w.t, err)
	sum := 0
	for line := range strings.Lines(string(text)) {
		ours := strings.Contains(line, `resource="node`) || strings.Contains(line, `resource="featuresets"`)
		for _, verb := range verbs {
			if strings.HasPrefix(line, "apiserver_request_total{") && ours && strings.Contains(line, `verb="`+verb+`"`) {
				var n int
				_, err := fmt.Sscan(line[strings.LastIndex(line, " "):], &n)
				testenv.Must(w.t, err)
				sum += n
			}
		}
	}
	return sum
}

func quietRestart(w *world) {
	c := w.startController()
	nodes := w.fleet("quiet", 5, `x: "1"`)
	rule := w.rules("quiet", `name: r, extendedResources: {example.com/r: "1073741824", example.com/s: 1024Mi}, `+w.when("x"))
	rule.awaitStatus(earmark.ReasonApplied, func(s earmark.RuleStatus) bool { return s.MatchedNodes == 5 })
	for _, node := range nodes {
		w.await(node, "resource example.com/s=1Gi")
	}
	c.Stop()

	before := w.requests("PATCH", "PUT")
	c = w.startController()
	c.awaitMetric(w.t, "earmark_nodes", 5)
	c.awaitMetric(w.t, "nfd_master_node_update_requests_total", 5)
	if wrote := w.requests("PATCH", "PUT") - before; wrote != 0 {
		w.t.Errorf("the restart caused %d writes", wrote)
	}

	for i, node := range nodes {
		w.patchNode(node, "kubelet", fmt.Sprintf(`{"status":{"images":[{"names":["image-%d"]}],"conditions":[{"type":"Ready","status":"True"}],"capacity":{"cpu":"8"}}}`, i), "status")
	}
	// This follows the heartbeats on the same watch.
	w.patchNode(nodes[0], "person", `{"metadata":{"labels":{"marker":"1"}}}`)
	c.awaitMetric(w.t, "nfd_master_node_update_requests_total", 6)
	c.awaitMetric(w.t, "nfd_master_node_updates_total", 0)
}

func adoption(w *world) {
	node := w.addNode("adopted", func(n *corev1.Node) {
		n.Labels = map[string]string{"feature.node.kubernetes.io/cpu": "1", "feature.node.kubernetes.io/stale": "1", "example.com/gpu": "1"}
		n.Spec.Taints = []corev1.Taint{{Key: "example.com/gpu", Effect: corev1.TaintEffectNoSchedule}}
		n.Annotations = map[string]string{
			"nfd.node.kubernetes.io/feature-labels": "cpu,example.com/gpu,stale",
			"nfd.node.kubernetes.io/taints":         "example.com/gpu:NoSchedule,example.com/gpu:NoSchedule",
			"nfd.node.kubernetes.io/master.version": "v0.12",
		}
	})
	defer w.keep(node, "cpu=1", "example.com/gpu=1", "taint example.com/gpu")()
	stale := w.keep(node, "stale=1")
	gpu := w.rules("adopted", `name: r, labels: {example.com/gpu: "1"}, taints: [{key: example.com/gpu, effect: NoSchedule}], `+w.when("gpu"))
	broken := w.rules("adopted-broken", `name: r, labelsTemplate: "{{ fail }}", `+w.when("gpu"))
	w.startController()
	w.awaitHeld(node, "no NodeFeature")

	worker := w.nodeFeature("default", node, node, w.feature(), `gpu: "1"`, `cpu: "1", worker: "1"`)
	worker.annotate("nfd.node.kubernetes.io/worker.version", "v0.19.0")
	w.await(node, "worker=1", "!annotation nfd.node.kubernetes.io/master.version")
	w.awaitHeld(node, "1 key: NodeFeatureRule adopted-broken")
	stale()
	broken.delete()
	w.await(node, "!stale", notHeld)

	agent := w.apply(`{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeature,
		metadata: {name: %[1]s, labels: {nfd.node.kubernetes.io/node-name: %[1]s}, annotations: {earmark.dev/agent: v1}},
		spec: {features: {attributes: {%[2]s: {elements: {gpu: "1"}}}}, labels: {cpu: "1", agent: "1"}}}`, node, w.feature())
	defer w.keep(node, "agent=1", "!worker")()
	agent.delete()
	w.awaitHeld(node, "no NodeFeature")
	gpu.awaitStatus(earmark.ReasonApplied, func(s earmark.RuleStatus) bool { return s.HeldNodes == 1 })
}

func restrictions(w *world) {
	node := w.addNode("restricted", func(n *corev1.Node) { n.Labels = map[string]string{"example.com/theirs": "mine"} })
	defer w.keep(node, "example.com/theirs=mine", "!denied.example.org/x", "!vendor-label", "!annotation note")()
	trust := func(namespace, value string) {
		patch := `{"metadata":{"labels":{"trusted":` + value + `}}}`
		_, err := w.Clientset.CoreV1().Namespaces().Patch(context.Background(), namespace, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		testenv.Must(w.t, err)
	}
	trust(testenv.Namespace, `"yes"`)
	config := filepath.Join(w.t.TempDir(), "nfd-master.conf")
	testenv.Must(w.t, os.WriteFile(config, []byte(`
denyLabelNs: ["*.example.org"]
extraLabelNs: [ignored.kubernetes.io]
restrictions: {allowOverwrite: false, denyNodeFeatureLabels: true, nodeFeatureNamespaceSelector: {matchLabels: {trusted: "yes"}}}
`), 0o600))
	w.startController("-config", config, "-options", `{"restrictions": {"disableAnnotations": true}}`, "--extra-label-ns=allowed.example.org,node-role.kubernetes.io")
	w.nodeFeature("default", "untrusted", node, "vendor.card", `x: "1"`, `vendor-label: "1"`)
	w.rules("restricted", `name: r, labels: {card: "1"}, annotations: {note: x}, matchFeatures: [{feature: vendor.card}]`)
	labels := `example.com/theirs: ours, denied.example.org/x: "1", allowed.example.org/x: "1", node-role.kubernetes.io/gpu: "", ignored.kubernetes.io/x: "1", example.com/own: `
	w.report(node, "", labels+"one")
	w.await(node, "allowed.example.org/x=1", "node-role.kubernetes.io/gpu=", "!ignored.kubernetes.io/x", "example.com/own=one", "!card")
	w.report(node, "", labels+"two")
	w.await(node, "example.com/own=two")
	trust("default", `"yes"`)
	w.await(node, "card=1")
	trust("default", "null")
	w.awaitHeld(node, "default/untrusted")
}

func bareKeys(w *world) {
	w.startController("-feature-gates", "DisableAutoPrefix=true")
	node := w.addNode("bare", func(n *corev1.Node) { n.Status.Capacity = corev1.ResourceList{"pods": resource.MustParse("110")} })
	defer w.keep(node, "resource pods=110")()
	w.report(node, "", "")
	rule := w.rules("bare", `name: r, labels: {bare: "1"}, extendedResources: {pods: "1"}`)
	if n := w.await(node, "bare=1"); n.Labels["bare"] != "1" {
		w.t.Errorf("the label was prefixed: %v", n.Labels)
	}
	rule.delete()
	w.await(node, "!bare")
}

func twoInstances(w *world) {
	node := w.addNode("instances")
	w.report(node, "", `a: "1", example.com/b: "1"`)
	w.rules("instances", `name: r, taints: [{key: example.com/t, effect: NoSchedule}]`)
	first := w.startController()
	defer w.keep(node, "a=1", "example.com/b=1")()
	tainted := w.keep(node, "taint example.com/t")
	second := w.startController("-instance=two", "-enable-taints=false")
	w.await(node, "annotation two.nfd.node.kubernetes.io/feature-labels=a,example.com/b", "!annotation two.nfd.node.kubernetes.io/taints")
	tainted()

	first.Stop()
	second.Stop()
	if out, code := w.command("prune"); code != 0 {
		w.t.Fatal(out)
	}
	w.await(node, "!taint example.com/t", "!annotation earmark.dev/record", "annotation two.earmark.dev/record")
}

func failover(w *world) {
	node := w.addNode("failover")
	w.report(node, "", `a: "1"`)
	args := []string{"-enable-leader-election", "-options", "{leaderElection: {leaseDuration: 30s, renewDeadline: 20s, retryPeriod: 200ms}}"}
	leader := w.startController(args...)
	leader.awaitMetric(w.t, "earmark_leader", 1)
	standby := w.startController(args...)
	defer w.keep(node, "a=1")()
	standby.awaitMetric(w.t, "earmark_leader", 0)
	if code := leader.Stop(); code != 0 {
		w.t.Errorf("the leader exited with %d", code)
	}
	w.report(node, "", `a: "1", b: "1"`)
	w.await(node, "b=1")
	standby.awaitMetric(w.t, "nfd_master_node_updates_total", 1)
	standby.Stop() // This frees the Lease for the next test.
}

func pruning(w *world) {
	c := w.startController()
	nodes := w.fleet("prune", 3, `x: "1"`)
	w.nodeRules("prune", "", `name: r, taints: [{key: example.com/t, effect: NoSchedule}], extendedResources: {example.com/r: "1"}, conditions: [{type: Broken}]`)
	for _, node := range nodes {
		w.await(node, "resource example.com/r", "condition Broken")
	}
	c.Stop()
	w.patchNode(nodes[0], "person", `{"metadata":{"annotations":{"earmark.dev/record":"{\"v\":9}"}}}`)
	w.patchNode(nodes[1], "person", `{"metadata":{"labels":{"mine":"1"},"annotations":{"nfd.node.kubernetes.io/anything":"1"}}}`)

	untouched := w.keep(nodes[1], "seen=1")
	out, _ := w.command("prune", "--dry-run")
	contains(w.t, out, "Would remove 9 keys from 2 of 3 Nodes")
	untouched()

	out, code := w.command("controller", "-prune")
	contains(w.t, out, "Removed 9 keys from 2 of 3 Nodes", "prune-00: annotation earmark.dev/record has format 9")
	if code != 1 {
		w.t.Errorf("exit code %d, want 1", code)
	}
	if got := facts(w.get(nodes[1])); len(got) != 1 || got[0] != "mine=1" {
		w.t.Errorf("left on the Node: %q", got)
	}
}

func badSettings(w *world) {
	config := filepath.Join(w.t.TempDir(), "nfd-master.conf")
	for text, wants := range map[string][]string{
		"resyncPeriod: soon":                       {config + ":1", "resyncPeriod"},
		"enableTaint: true\nnfdApiParallelism: 0":  {"enableTaint", "enableTaints", "nfdApiParallelism: must be above 0"},
		"labelWhiteList: '('":                      {config, "labelWhiteList", "missing closing )"},
		"leaderElection:\n  renewDeadline: 1h\n\n": {"leaderElection.leaseDuration"},
	} {
		testenv.Must(w.t, os.WriteFile(config, []byte(text), 0o600))
		out, code := w.command("controller", "-config", config)
		contains(w.t, out, wants...)
		if code != 1 {
			w.t.Errorf("exit code %d for %q, want 1", code, text)
		}
	}
	if out, code := w.command("controller", "-feature-gates=Nope=true"); code != 2 {
		w.t.Errorf("exit code %d, want 2: %s", code, out)
	}
}

func (w *world) deleteCRD(k cluster.Kind) {
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: k.CRDName()}}
	testenv.Must(w.t, w.Client.Delete(context.Background(), crd))
	w.awaitGone(crd)
}

func deletedCRDs(w *world) {
	c := w.startController()
	node := w.addNode("crds")
	report := func() {
		w.report(node, `x: "1"`, `a: "1"`)
		w.nodeFeature("default", "card", node, "vendor.card", "", `card: "1"`)
	}
	rules := func() object {
		return w.rules("a-crds", `name: r, labels: {b: "1"}, vars: {v: "1"}, taints: [{key: example.com/t, effect: NoSchedule}], `+w.when("x"))
	}
	report()
	rules()
	w.nodeRules("b-crds", "", `name: r, labels: {c: "1"}, matchFeatures: [{feature: rule.matched, matchExpressions: {v: {op: Exists}}}]`)
	stayed := w.keep(node, "a=1", "b=1", "c=1", "card=1", "taint example.com/t")

	w.deleteCRD(cluster.NodeFeatureRule)
	w.awaitHeld(node, "NodeFeatureRule CRD is missing")
	w.deleteCRD(cluster.NodeFeature)
	w.awaitHeld(node, "NodeFeature CRD is missing")
	c.Kill()
	w.startController()

	// The CRDs come back before their objects do.
	w.InstallCRDs(w.t)
	w.awaitHeld(node, "went with its CRD")
	report()
	rule := rules()
	w.await(node, notHeld)
	stayed()

	rule.delete()
	w.await(node, "!b", "!c", "!taint example.com/t")
}

func nfdCRD(w *world) {
	var crd apiextensionsv1.CustomResourceDefinition
	testenv.Must(w.t, w.Client.Get(context.Background(), client.ObjectKey{Name: cluster.NodeFeatureRule.CRDName()}, &crd))
	version := &crd.Spec.Versions[0]
	version.Subresources, version.AdditionalPrinterColumns = nil, nil
	delete(version.Schema.OpenAPIV3Schema.Properties, "status")
	testenv.Must(w.t, w.Client.Update(context.Background(), &crd))
	w.deleteCRD(cluster.NodeRule)
	w.deleteCRD(cluster.FeatureSet)

	c := w.startController()
	node := w.addNode("nfd-crd")
	w.report(node, `x: "1"`, "")
	w.rules("nfd-crd", `name: r, labels: {a: "1"}, `+w.when("x"))
	stayed := w.keep(node, "a=1")
	rule := w.rules("nfd-crd", `name: r, labels: {a: "1"}, matchFeatures: [{feature: `+w.feature()+`, matchExpressions: {x: {op: Gt}}}]`)
	w.awaitEvent("nfd-crd", earmark.ReasonFailing, "spec.rules[0].matchFeatures[0]")
	w.awaitHeld(node, "nfd-crd")
	stayed()
	if strings.Contains(c.Output(), "status") {
		w.t.Errorf("the controller tried to write a status:\n%s", c.Output())
	}

	w.InstallCRDs(w.t)
	rule.awaitStatus(earmark.ReasonFailing, func(s earmark.RuleStatus) bool { return s.HeldNodes == 1 })
	rule.delete()
	w.await(node, "!a")
}
