package askcmd_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

// BenchmarkCommands times the real binary, from its start to its end, on a fleet that the real controller has labelled
// under fifty rules and ten in CEL. NODES sets the fleet's size, and PODS the running pods on each node.
func BenchmarkCommands(b *testing.B) {
	number := func(name string, usual int) int {
		if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
			return n
		}
		return usual
	}
	size, pods := number("NODES", 100), number("PODS", 2)
	w := newWorld(b, testenv.Options{EtcdArgs: []string{"--quota-backend-bytes=8589934592"}})
	populate(b, w, size, pods)
	w.Apply(b, fleet.Rules)
	w.Apply(b, fleet.CELRules)
	w.start(b)
	// A large fleet may take longer than Eventually waits.
	for ; ; time.Sleep(time.Second) {
		if w.controller.Exited() {
			b.Fatal("the controller exited")
		}
		left, err := w.Clientset.CoreV1().Nodes().List(context.Background(), metav1.ListOptions{LabelSelector: "!" + fleet.RulesLabel, Limit: 1})
		testenv.Must(b, err)
		if len(left.Items) == 0 {
			break
		}
	}

	dir := b.TempDir()
	snapshot, stderr, code := w.run(b, dir, nil, "snapshot")
	if code != 0 {
		b.Fatal(stderr)
	}
	for name, text := range map[string]string{"all.yaml": fleet.FleetRule("planned"), "gpu.yaml": fleet.GPURule("planned"), "cluster.json": snapshot} {
		testenv.Must(b, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for _, c := range []struct{ name, command, want string }{
		{"explain", "explain " + fleet.Name(0), fleet.RulesLabel},
		{"explain-key", "explain " + fleet.Name(0) + " pool", "matches"},
		{"plan-all-nodes", "plan -f all.yaml", fmt.Sprintf("%d of %[1]d nodes would change", size)},
		{"plan-gpu-nodes", "plan -f gpu.yaml", fmt.Sprintf("%d of %d nodes would change", (size+9)/10, size)},
		{"plan-snapshot", "plan -f all.yaml --snapshot cluster.json", fmt.Sprintf("%d of %[1]d nodes would change", size)},
		{"status", "status", fmt.Sprintf("%d of %[1]d reporting", size)},
		{"fleet", "fleet", fmt.Sprintf("%d nodes in ", size)},
		{"validate", "validate -f all.yaml", "0 errors"},
	} {
		b.Run(c.name, func(b *testing.B) {
			w.cpu = 0
			for b.Loop() {
				if stdout, stderr, _ := w.run(b, dir, nil, strings.Fields(c.command)...); !strings.Contains(stdout, c.want) {
					b.Fatalf("no %q in:\n%s%s", c.want, stdout, stderr)
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/op")
			b.ReportMetric(w.cpu.Seconds()/float64(b.N), "cpu-s/op")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func populate(b *testing.B, w *world, size, pods int) {
	generated, err := fleet.New(fleet.Options{})
	testenv.Must(b, err)
	var sets sync.Map
	exists := func(set string) bool {
		_, known := sets.LoadOrStore(set, true)
		return known
	}
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(16)
	for i := range size {
		group.Go(func() error {
			if err := w.Client.Create(ctx, generated.Node(i)); err != nil {
				return err
			}
			for j := range pods {
				if err := w.Client.Create(ctx, &corev1.Pod{
					ObjectMeta: metav1.ObjectMeta{Namespace: corev1.NamespaceDefault, Name: fmt.Sprintf("work-%d-%d", i, j)},
					Spec: corev1.PodSpec{
						NodeName: fleet.Name(i), NodeSelector: map[string]string{corev1.LabelOSStable: "linux"},
						Containers: []corev1.Container{{Name: "work", Image: "work"}},
					},
				}); err != nil {
					return err
				}
			}
			return w.publish(fleet.Name(i), generated.Report(i), exists)
		})
	}
	testenv.Must(b, group.Wait())
}
