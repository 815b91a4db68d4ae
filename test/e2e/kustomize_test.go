package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

func TestPlainManifests(t *testing.T) {
	c := connect(t)
	kubectl := func(args ...string) {
		t.Helper()
		if out, err := exec.Command("kubectl", append(args, "--context", setting("context"))...).CombinedOutput(); err != nil {
			t.Fatalf("kubectl %v: %v\n%s", args, err, out)
		}
	}
	dir := t.TempDir()
	base, err := filepath.Rel(dir, repo.Path(t, "deploy", "default"))
	testenv.Must(t, err)
	kustomization := fmt.Sprintf("resources: [%q]\nimages: [{name: localhost/earmark, newName: %q, newTag: %q}]", base, setting("repository"), setting("tag"))
	testenv.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization), 0o600))

	kubectl("apply", "--server-side", "--force-conflicts", "-f", repo.Path(t, "charts", "earmark", "crds"))
	t.Cleanup(func() { kubectl("delete", "--ignore-not-found", "-k", dir) })
	kubectl("apply", "-k", dir)
	labels := featureLabels(c.awaitNode("labelled", labelled))
	versions := c.record()
	kubectl("delete", "-k", dir)
	c.wantLabelsKept(labels, versions())
}
