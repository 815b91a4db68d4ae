package migrate_test

import (
	"fmt"
	"testing"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/migrate"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

const nfdWorker = `
{apiVersion: v1, kind: Namespace, metadata: {name: nfd}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: nfd-worker, namespace: nfd}
spec:
  selector: {matchLabels: {app: nfd-worker}}
  template:
    metadata: {labels: {app: nfd-worker}}
    spec: {containers: [{name: worker, image: nfd, command: [nfd-worker]}]}`

// BenchmarkForward reads a fleet from a real API server. No two nodes share a large feature, and every one would change.
func BenchmarkForward(b *testing.B) {
	c := testenv.Start(b, testenv.Options{})
	c.InstallCRDs(b)
	c.Apply(b, nfdWorker+"\n---\n"+fleet.Rules)
	f, err := fleet.New(fleet.Options{Unshared: true, NoKernelConfig: true})
	testenv.Must(b, err)
	clients, err := cluster.NewClients(c.Config)
	testenv.Must(b, err)
	nodes := 0
	for _, count := range []int{50, 500} {
		for ; nodes < count; nodes++ {
			testenv.Must(b, c.Client.Create(b.Context(), f.Node(nodes)))
			testenv.Must(b, c.Client.Create(b.Context(), f.WorkerObject(nodes, "nfd")))
		}
		b.Run(fmt.Sprint("nodes=", count), func(b *testing.B) {
			for b.Loop() {
				plan, err := migrate.Forward(b.Context(), clients, migrate.Options{})
				testenv.Must(b, err)
				if plan.Changing() != count {
					b.Fatalf("%d nodes would change", plan.Changing())
				}
			}
		})
	}
}
