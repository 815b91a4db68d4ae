package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"

	"earmark.dev/earmark/internal/testenv/repo"
)

// Build compiles one of Earmark's programs, such as "earmark-agent", unless it is up to date, and returns its path.
// If EARMARK_BIN names a folder, the program there is used instead.
func Build(t TB, program string) string {
	t.Helper()
	if dir := os.Getenv("EARMARK_BIN"); dir != "" {
		return filepath.Join(dir, program)
	}
	path := repo.Path(t, "bin", "test", program)
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	// Packages are tested side by side.
	unlock, err := lockedfile.MutexAt(path + ".lock").Lock()
	Must(t, err)
	defer unlock()
	output(t, "go", "build", "-ldflags=-s -w", "-o", path, "./cmd/"+program)
	return path
}

// Tool returns the path of etcd, kube-apiserver, kube-controller-manager or helm:
// the one in $KUBEBUILDER_ASSETS, else the one that the Makefile builds.
func Tool(t TB, name string) string {
	t.Helper()
	if dir := os.Getenv("KUBEBUILDER_ASSETS"); dir != "" {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	path := strings.TrimSpace(string(output(t, "make", "-s", "--no-print-directory", "path-of-"+name)))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%s is not built yet: run make control-plane", name)
	}
	return path
}

// output runs a command at the root of the checkout.
func output(t TB, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir = repo.Path(t)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return out
}
