package migration

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

const firstNode = "one"

// carried is all that NFD and Earmark give a Node, without their bookkeeping.
func carried(n *corev1.Node) (all []string) {
	for key, value := range n.Labels {
		all = append(all, key+"="+value)
	}
	for key, value := range n.Annotations {
		if strings.HasPrefix(key, "example.com/") {
			all = append(all, "annotation "+key+"="+value)
		}
	}
	for _, taint := range n.Spec.Taints {
		all = append(all, "taint "+taint.ToString())
	}
	for name, quantity := range n.Status.Capacity {
		all = append(all, "resource "+string(name)+"="+quantity.String())
	}
	slices.Sort(all)
	return all
}

// register creates a Node as a kubelet would. NFD cannot patch one that has no labels, annotations or capacity.
func register(t *testing.T, c *testenv.Cluster, name string) {
	testenv.Must(t, c.Client.Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelOSStable: "linux"}, Annotations: map[string]string{"registered": "true"}},
		Status:     corev1.NodeStatus{Capacity: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("4")}},
	}))
}

func awaitNode(t *testing.T, c *testenv.Cluster, name string, accept func(*corev1.Node) bool) (node *corev1.Node) {
	t.Helper()
	testenv.Eventually(t, func() (err error) {
		if node, err = c.Clientset.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{}); err == nil && !accept(node) {
			err = fmt.Errorf("the Node %s has %q and %q", name, carried(node), node.Annotations)
		}
		return err
	})
	return node
}

func has(facts ...string) func(*corev1.Node) bool {
	return func(n *corev1.Node) bool {
		return !slices.ContainsFunc(facts, func(fact string) bool { return !slices.Contains(carried(n), fact) })
	}
}

func underEarmark(n *corev1.Node) bool { return n.Annotations[earmark.RecordAnnotation] != "" }

// TestToEarmarkAndBack runs every printed command as it stands, with the real helm, kubectl and workload controllers.
func TestToEarmarkAndBack(t *testing.T) {
	repo.NFD(t)
	if _, err := exec.LookPath("kubectl"); err != nil {
		t.Skipf("skipped without kubectl: %v", err)
	}
	for name, masterConfig := range map[string]string{
		"defaults":   "{}",
		"restricted": "{restrictions: {denyNodeFeatureLabels: true, nodeFeatureNamespaceSelector: {matchLabels: {kubernetes.io/metadata.name: nfd}}}}",
	} {
		t.Run(name, func(t *testing.T) { toEarmarkAndBack(t, masterConfig) })
	}
}

func toEarmarkAndBack(t *testing.T, masterConfig string) {
	c, nodes := testenv.Start(t, testenv.Options{}), []string{firstNode, "two"}
	c.InstallCRDs(t, repo.NFD(t, "crds"))
	c.StartControllerManager(t, "deployment", "replicaset", "daemonset", "job", "garbagecollector", "disruption")
	startKubelet(t, c, map[string]string{
		"nfd-master": repo.NFD(t, "nfd-master"), "nfd-worker": repo.NFD(t, "nfd-worker"),
		"earmark": testenv.Build(t, "earmark"), "earmark-agent": testenv.Build(t, "earmark-agent"),
	})
	for _, name := range nodes {
		register(t, c, name)
	}
	c.ApplyFile(t, "testdata/rules.yaml")
	u, nfdChart := newUser(t, c.Kubeconfig), repo.Path(t, "test", "migration", "testdata", "nfd")
	testenv.Must(t, os.WriteFile(filepath.Join(u.dir, "values.yaml"), []byte(`
master: {config: `+masterConfig+`}
worker: {config: {core: {featureSources: [all, fake], labelSources: [all, fake]}}}`), 0o600))
	u.run("helm install nfd " + nfdChart + " -n nfd --create-namespace -f values.yaml")

	// The watch replays every version from the moment that NFD has labelled both Nodes.
	want := map[string][]string{}
	for _, name := range nodes {
		want[name] = carried(awaitNode(t, c, name, has("example.com/shared=true", "example.com/instances=3", "feature.node.kubernetes.io/fake-fakefeature1=true",
			"taint example.com/evict:NoExecute", "resource example.com/widgets=10", "annotation example.com/note=from a rule")))
		// A kubelet makes a new resource allocatable, and NFD can remove none that is not.
		_, err := c.Clientset.CoreV1().Nodes().PatchStatus(t.Context(), name, []byte(`{"status":{"allocatable":{"example.com/widgets":"10"}}}`))
		testenv.Must(t, err)
	}
	versions, err := c.Clientset.CoreV1().Nodes().Watch(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	defer versions.Stop()

	follow := func(a answer) {
		for _, step := range a.Steps {
			if len(step.Commands) == 0 {
				t.Fatalf("a step has no command: %s", step.Text)
			}
			for _, command := range step.Commands {
				t.Log(command)
				out := u.run(command)
				if strings.Contains(step.Text, "workers have reported") && strings.Count(out, "\n") <= len(nodes) {
					testenv.Eventually(t, func() error {
						if out := u.run(command); strings.Count(out, "\n") <= len(nodes) {
							return fmt.Errorf("the workers have reported only:\n%s", out)
						}
						return nil
					})
				}
			}
		}
	}
	// A new rule shows that the successor is at work, and has passed over each Node.
	prove := func(label string) {
		c.Apply(t, "{apiVersion: nfd.k8s-sigs.io/v1alpha1, kind: NodeFeatureRule, metadata: {name: "+label+"}, spec: {rules: [{name: r, labels: {proof.example.com/"+label+": x}}]}}")
		for _, name := range nodes {
			awaitNode(t, c, name, has("proof.example.com/"+label+"=x"))
		}
	}

	forward := u.migrate("--image example.com/earmark:v1 --chart " + repo.Path(t, "charts", "earmark"))
	if !forward.Ready || len(forward.Groups) > 0 {
		t.Fatalf("not ready: %+v", forward)
	}
	follow(forward)
	prove("earmark")
	awaitNode(t, c, firstNode, underEarmark)
	if left := u.run("kubectl -n nfd get deployments,daemonsets,nodefeatures -o name"); left != "" {
		t.Errorf("NFD has left:\n%s", left)
	}

	back := u.migrate("--back --nfd-namespace nfd --chart " + nfdChart)
	inOrder(t, back.notes(true), "compact form")
	follow(back)
	prove("nfd")
	awaitNode(t, c, firstNode, func(n *corev1.Node) bool { return !underEarmark(n) })

	u.run("kubectl annotate node " + firstNode + " end=true")
	seen := 0
	for event := range versions.ResultChan() {
		node, ok := event.Object.(*corev1.Node)
		if !ok {
			break
		}
		got := slices.DeleteFunc(carried(node), func(fact string) bool { return strings.HasPrefix(fact, "proof.") })
		if diff := cmp.Diff(want[node.Name], got); diff != "" {
			t.Errorf("version %s of Node %s differs:\n%s", node.ResourceVersion, node.Name, diff)
		}
		if seen++; node.Annotations["end"] != "" {
			t.Logf("looked at %d versions, with %d keys each", seen, len(got))
			return
		}
	}
	t.Fatal("the watch on Nodes missed versions")
}

// TestDemoEqualsNFD labels a Node from this machine as `make demo` does, and as NFD does, each from nothing.
func TestDemoEqualsNFD(t *testing.T) {
	master, worker := repo.NFD(t, "nfd-master"), repo.NFD(t, "nfd-worker")
	c := testenv.Start(t, testenv.Options{})
	c.InstallCRDs(t)
	c.InstallChart(t)
	c.ApplyFile(t, repo.Path(t, "examples", "demo.yaml"))
	const node = "this-machine"
	label := func(as testenv.Identity, agent, controller string, args ...string) []string {
		register(t, c, node)
		if code := testenv.Run(t, agent, []string{"-oneshot", "-port=0", "-kubeconfig=" + as.Kubeconfig}, as.Env()...).Wait(); code != 0 {
			t.Fatalf("%s exited with %d", agent, code)
		}
		p := testenv.Run(t, controller, append(args, "-enable-taints", "-port=0", "-kubeconfig="+c.Kubeconfig), as.Env()...)
		// Both write all of a Node's labels at once.
		labelled := awaitNode(t, c, node, func(n *corev1.Node) bool { return len(n.Labels) > 1 })
		p.Stop()
		testenv.Must(t, c.Client.Delete(t.Context(), labelled))
		testenv.Must(t, c.Clientset.Discovery().RESTClient().Delete().
			AbsPath("/apis/nfd.k8s-sigs.io/v1alpha1/namespaces", testenv.Namespace, "nodefeatures").Do(t.Context()).Error())
		return carried(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: labelled.Labels}})
	}
	agent := c.AsPodOn(t, "agent", node)
	theirs := label(testenv.Identity{Kubeconfig: c.Kubeconfig, Pod: agent.Pod}, worker, master)
	ours := label(agent, testenv.Build(t, "earmark-agent"), testenv.Build(t, "earmark"), "controller", "-bind-address=127.0.0.1")
	if diff := cmp.Diff(theirs, ours); diff != "" {
		t.Errorf("labels (-NFD +Earmark):\n%s", diff)
	}
	t.Logf("compared %d labels", len(ours))
}
