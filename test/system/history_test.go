package system

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/testenv"
)

// history is every version of every Node.
type history struct {
	mu       sync.Mutex
	versions map[string][]*corev1.Node
	broken   error
}

func observe(t *testing.T, c *testenv.Cluster) *history {
	h := &history{versions: map[string][]*corev1.Node{}}
	list, err := c.Clientset.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{})
	testenv.Must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	t.Cleanup(cancel)
	w, err := watchtools.NewRetryWatcherWithContext(ctx, list.ResourceVersion, cache.NewListWatchFromClient(c.Clientset.CoreV1().RESTClient(), "nodes", "", fields.Everything()))
	testenv.Must(t, err)
	go func() {
		for event := range w.ResultChan() {
			h.mu.Lock()
			if event.Type == watch.Error {
				h.broken = fmt.Errorf("the watch on Nodes missed versions: %v", event.Object)
			} else if node := event.Object.(*corev1.Node); event.Type != watch.Deleted {
				h.versions[node.Name] = append(h.versions[node.Name], node)
			}
			h.mu.Unlock()
		}
	}()
	return h
}

// versions returns all versions of a Node, up to the one that it has now.
func (w *world) versions(node string) []*corev1.Node {
	w.t.Helper()
	now := w.get(node).ResourceVersion
	var all []*corev1.Node
	testenv.Eventually(w.t, func() error {
		w.history.mu.Lock()
		defer w.history.mu.Unlock()
		testenv.Must(w.t, w.history.broken)
		all = w.history.versions[node]
		i := slices.IndexFunc(all, func(n *corev1.Node) bool { return n.ResourceVersion == now })
		if all = all[:i+1]; i < 0 {
			return fmt.Errorf("the watch has not shown version %s of %s", now, node)
		}
		return nil
	})
	return all
}

// facts words a Node as "k=v" for a label, and as "taint k=v:Effect", "annotation k=v", "resource k=v"
// and "condition Type=Status", all without the default domain.
func facts(n *corev1.Node) []string {
	var all []string
	add := func(kind, key, value string) {
		all = append(all, kind+strings.TrimPrefix(key, policy.DefaultPrefix)+"="+value)
	}
	for k, v := range n.Labels {
		add("", k, v)
	}
	for k, v := range n.Annotations {
		add("annotation ", k, v)
	}
	for _, t := range n.Spec.Taints {
		add("taint ", t.Key, t.Value+":"+string(t.Effect))
	}
	for k, v := range n.Status.Capacity {
		add("resource ", string(k), v.String())
	}
	for _, c := range n.Status.Conditions {
		add("condition ", string(c.Type), string(c.Status))
	}
	slices.Sort(all)
	return all
}

// check takes facts, keys that must have any value, and keys after "!" that must be absent.
func check(n *corev1.Node, expectations ...string) error {
	all := facts(n)
	for _, e := range expectations {
		want, absent := strings.CutPrefix(e, "!")
		if slices.ContainsFunc(all, func(f string) bool { return f == want || strings.HasPrefix(f, want+"=") }) == absent {
			return fmt.Errorf("version %s of Node %s fails %q:\n  %s", n.ResourceVersion, n.Name, e, strings.Join(all, "\n  "))
		}
	}
	return nil
}

// await waits until a Node meets the expectations.
func (w *world) await(node string, expectations ...string) *corev1.Node {
	w.t.Helper()
	var n *corev1.Node
	testenv.Eventually(w.t, func() error {
		n = w.get(node)
		return check(n, expectations...)
	})
	return n
}

// keep waits for the expectations, and returns a function that fails the test if any version since has broken one.
func (w *world) keep(node string, expectations ...string) (verify func()) {
	w.t.Helper()
	first := w.await(node, expectations...).ResourceVersion
	return func() {
		w.t.Helper()
		all := w.versions(node)
		for _, n := range all[slices.IndexFunc(all, func(n *corev1.Node) bool { return n.ResourceVersion == first }):] {
			testenv.Must(w.t, check(n, expectations...))
		}
	}
}

// awaitHeld waits until the Node says that it is held, since when, and why.
func (w *world) awaitHeld(node, reason string) string {
	w.t.Helper()
	var text string
	testenv.Eventually(w.t, func() error {
		if text = w.get(node).Annotations["earmark.dev/held"]; !strings.HasPrefix(text, "since 20") || !strings.Contains(text, reason) {
			return fmt.Errorf("Node %s says held=%q, want a time and %q", node, text, reason)
		}
		return nil
	})
	return text
}

const notHeld = "!annotation earmark.dev/held"
