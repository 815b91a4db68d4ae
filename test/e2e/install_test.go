package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/testenv"
)

func TestUpgradeAndUninstallLoseNoLabel(t *testing.T) {
	c := connect(t)
	pod := c.workload(func(spec *corev1.PodSpec) {
		spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
				MatchExpressions: []corev1.NodeSelectorRequirement{{Key: everyLinux, Operator: corev1.NodeSelectorOpExists}},
			}}},
		}}
	})
	c.await(pod, "waiting for the label", func() bool { return unschedulable(pod) })

	c.install()
	node := c.awaitNode("labelled", labelled)
	labels := featureLabels(node)
	t.Logf("%d labels", len(labels))
	if held := node.Annotations[earmark.HeldAnnotation]; held != "" {
		t.Errorf("the agent cannot read all of the host: %s", held)
	}
	// Not "running": a kubelet that sees the pod before it sees the label refuses it.
	c.await(pod, "scheduled", func() bool { return pod.Spec.NodeName == c.node })
	agent, controller := c.awaitPod("agent", ""), c.awaitPod("controller", "")
	if setting("host-programs") != "" {
		wantUnprivileged(t, agent)
		wantHostLabels(t, labels)
		c.wantFeatureFilesSeen()
	}

	versions := c.record()
	c.install("worker.config.core.labelSources={all,fake}", "worker.config.core.featureSources={all,fake}", "master.config.resyncPeriod=2h")
	c.awaitPod("agent", agent.Name)
	c.awaitPod("controller", controller.Name)
	c.awaitNode("labelled by the new configuration", func(n *corev1.Node) bool { return n.Labels[labelPrefix+"fake-fakefeature1"] != "" })
	c.uninstall()
	c.wantLabelsKept(labels, versions())
}

// wantUnprivileged asks the kernel about the pod's process.
func wantUnprivileged(t *testing.T, pod *corev1.Pod) {
	t.Helper()
	environments, err := filepath.Glob("/proc/[0-9]*/environ")
	testenv.Must(t, err)
	for _, path := range environments {
		if env, _ := os.ReadFile(path); !strings.Contains(string(env), "POD_UID="+string(pod.UID)) {
			continue
		}
		status, err := os.ReadFile(filepath.Join(filepath.Dir(path), "status"))
		testenv.Must(t, err)
		for _, line := range []string{`Uid:(\s+65534){4}`, `CapPrm:\s+0+`, `CapEff:\s+0+`, `CapBnd:\s+0+`, `NoNewPrivs:\s+1`, `Seccomp:\s+2`} {
			if !regexp.MustCompile(`(?m)^` + line + `$`).Match(status) {
				t.Errorf("the agent's status has no line %s:\n%s", line, status)
			}
		}
		t.Logf("the agent's %s", regexp.MustCompile(`VmRSS:.*`).Find(status))
		return
	}
	t.Errorf("no process belongs to %s", pod.Name)
}

// wantHostLabels checks that the pod's mounts hide nothing that root sees on the host.
func wantHostLabels(t *testing.T, labels map[string]string) {
	t.Helper()
	out, err := exec.Command(filepath.Join(setting("host-programs"), "earmark"), "labels", "-o", "json").Output()
	testenv.Must(t, err)
	var want map[string]string
	testenv.Must(t, json.Unmarshal(out, &want))
	if diff := cmp.Diff(want, labels); diff != "" {
		t.Errorf("the labels (+) differ from the host's (-): %s", diff)
	}
}

// wantFeatureFilesSeen makes features.d on the host, after the agent has started.
func (c *cluster) wantFeatureFilesSeen() {
	const dir, key = "/etc/kubernetes/node-feature-discovery/features.d", labelPrefix + "from-file"
	testenv.Must(c.t, os.MkdirAll(dir, 0o755))
	file := filepath.Join(dir, "e2e")
	testenv.Must(c.t, os.WriteFile(file, []byte(key+"=yes\n"), 0o644))
	c.awaitNode("labelled from the file", func(n *corev1.Node) bool { return n.Labels[key] == "yes" })
	testenv.Must(c.t, os.Remove(file))
	c.awaitNode("rid of the file's label", func(n *corev1.Node) bool { return n.Labels[key] == "" })
}

func TestNoRuleLocksEarmarkOut(t *testing.T) {
	c := connect(t)
	c.install("master.enableTaints=true", "postDeleteCleanup=true")
	c.awaitNode("labelled", labelled)

	t.Log("a cordoned node does not get the controller back")
	c.patchNode(`{"spec": {"unschedulable": true}}`)
	c.remove(c.awaitPod("controller", ""))
	testenv.Eventually(t, func() error { return c.waiting("controller") })
	c.patchNode(`{"spec": {"unschedulable": false}}`)

	t.Log("a NoExecute taint evicts neither the controller nor the agent, and keeps no new controller out")
	pod := c.workload(nil)
	c.awaitRunning(pod)
	agent, controller := c.awaitPod("agent", ""), c.awaitPod("controller", "")
	versions := c.record()
	rule := c.taintRule(corev1.TaintEffectNoExecute)
	c.awaitGone(pod)
	c.wantUndisturbed(agent, controller)
	c.replace("controller")
	c.remove(rule)
	c.awaitNode("untainted", untainted)
	c.wantTaintedOnce(versions())

	t.Log("the hook runs on a tainted node, and prunes it")
	c.taintRule(corev1.TaintEffectNoSchedule)
	c.awaitNode("tainted", tainted)
	c.uninstall()
	if node := c.getNode(); tainted(node) || len(featureLabels(node)) > 0 {
		t.Errorf("the Node still has %v and %v", featureLabels(node), node.Spec.Taints)
	}
}
