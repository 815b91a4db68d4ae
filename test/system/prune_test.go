package system

import (
	"errors"
	"net/http"
	"path"
	"sync/atomic"

	"k8s.io/client-go/rest"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/prune"
	"earmark.dev/earmark/internal/testenv"
)

// pruneRetries edits the Node just before prune's first write, and fails the read that follows the conflict.
func pruneRetries(w *world) {
	c := w.startController()
	node := w.addNode("prune-retries")
	w.report(node, "", `a: "1"`)
	w.await(node, "a=1")
	c.Stop()

	var edited, failed atomic.Bool
	config := rest.CopyConfig(w.Config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return testenv.RoundTripper(func(r *http.Request) (*http.Response, error) {
			switch {
			case path.Base(r.URL.Path) != node:
			case r.Method == http.MethodPatch && !edited.Swap(true):
				w.patchNode(node, "person", `{"metadata":{"labels":{"mine":"1"}}}`)
			case r.Method == http.MethodGet && !failed.Swap(true):
				return nil, errors.New("timed out")
			}
			return next.RoundTrip(r)
		})
	})
	clients, err := cluster.NewClients(config)
	testenv.Must(w.t, err)
	p, err := policy.New(policy.Settings{Config: policy.DefaultConfig()})
	testenv.Must(w.t, err)
	summary, err := prune.Run(w.t.Context(), clients, p, nil)
	if err != nil || len(summary.Failures) > 0 || !failed.Load() {
		w.t.Errorf("got %+v, %v; a read failed: %t", summary, err, failed.Load())
	}
	testenv.Must(w.t, check(w.get(node), "mine=1", "!a"))
}

func pruneAndLease(w *world) {
	c := w.startController("-enable-leader-election")
	node := w.addNode("prune-lease")
	w.report(node, "", `a: "1"`)
	w.await(node, "a=1")
	expect := func(code int, text string, args ...string) {
		out, got := w.command(append([]string{"prune"}, args...)...)
		contains(w.t, out, text)
		if got != code {
			w.t.Errorf("prune %q: exit code %d, want %d", args, got, code)
		}
	}

	untouched := w.keep(node, "a=1")
	const refusal = "holds the Lease earmark/nfd-master.nfd.kubernetes.io"
	admin := "--kubeconfig=" + w.Kubeconfig
	expect(1, refusal, admin)
	expect(1, refusal, admin, "-n", testenv.Namespace)
	expect(0, "Would remove", admin, "--dry-run")
	expect(0, "Removed 0 keys", admin, "--instance=other")
	untouched()

	// The controller's account may not list Leases in all namespaces.
	expect(0, "Could not tell whether a controller still runs", "--kubeconfig="+w.As(w.t, "controller").Kubeconfig)
	w.await(node, "a=1")

	c.Stop()
	expect(0, "Removed", admin)
	w.await(node, "!a")
}
