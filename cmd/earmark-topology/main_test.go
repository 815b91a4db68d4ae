package main

import (
	"os/exec"
	"strings"
	"testing"
)

// Each of these costs megabytes of resident memory on every node.
func TestTheExporterStaysSmall(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil || !strings.Contains(string(out), "k8s.io/client-go/rest\n") {
		t.Fatalf("listing imports: %v\n%s", err, out)
	}
	for pkg := range strings.Lines(string(out)) {
		for _, heavy := range []string{
			"sigs.k8s.io/controller-runtime", "k8s.io/client-go/kubernetes", "k8s.io/client-go/informers", "k8s.io/client-go/discovery",
			"k8s.io/kubernetes", "github.com/google/cel-go", "github.com/Masterminds/sprig",
		} {
			if strings.HasPrefix(pkg, heavy) {
				t.Errorf("the exporter imports %s", pkg)
			}
		}
	}
}
