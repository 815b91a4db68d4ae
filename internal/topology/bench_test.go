package topology

import (
	"fmt"
	"testing"
	"time"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/topology/kubelet"
)

// BenchmarkScan is what the exporter does each second, with the kubelet's side of the call included.
func BenchmarkScan(b *testing.B) {
	for _, size := range []struct{ cpus, vfs, pods int64 }{{56, 200, 25}, {512, 2000, 250}, {5120, 20000, 2500}} {
		b.Run(fmt.Sprintf("cpus=%d,vfs=%d,pods=%d", size.cpus, size.vfs, size.pods), func(b *testing.B) {
			h := sized(size.cpus, size.vfs, size.pods)
			root := h.write(b)
			client, err := kubelet.NewClient(startKubelet(b, root, h).socket)
			testenv.Must(b, err)
			defer client.Close()
			o := &options{hostRoot: root, namespace: allNamespaces, fingerprint: true, sleepInterval: time.Minute}
			s, err := newScanner(o, "node", client, &kubelet.PolicyReader{File: root + "/" + kubeletConfigFile})
			testenv.Must(b, err)
			b.ReportAllocs()
			for b.Loop() {
				if c, err := s.scan(b.Context(), time.Now()); err != nil || len(c.Zones) != 8 {
					b.Fatalf("%d zones, error %v", len(c.Zones), err)
				}
			}
		})
	}
}
