package topology

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	nrt "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/prometheus/procfs"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

func startComparison(t testing.TB) *testenv.Cluster {
	repo.NFD(t)
	testenv.SkipUnlessIsolated(t, "compare-topology")
	c := startCluster(t)
	c.InstallCRDs(t)
	return c
}

// startNFD runs NFD's updater on a new Node. It reads fixed paths, so it gets a mount namespace with the fixture as its sysfs.
func startNFD(t testing.TB, c *testenv.Cluster, node, root string, h host, args ...string) *testenv.Process {
	c.Apply(t, "{apiVersion: v1, kind: Node, metadata: {name: "+node+"}}")
	for _, p := range h.pods {
		// NFD asks the API server which pods are Guaranteed.
		c.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+p.Namespace+"}}")
		container := corev1.Container{Name: "main", Image: "image"}
		if n := len(p.Containers[0].CpuIds); n > 0 {
			container.Resources.Limits = corev1.ResourceList{"cpu": *resource.NewQuantity(int64(n), resource.DecimalSI), "memory": resource.MustParse("4Gi")}
		}
		testenv.Must(t, client.IgnoreAlreadyExists(c.Client.Create(t.Context(), &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: p.Name},
			Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{container}},
		})))
	}
	state := filepath.Join(root, "var/lib/kubelet")
	testenv.Must(t, os.MkdirAll(filepath.Join(state, "device-plugins"), 0o755))
	testenv.Must(t, os.MkdirAll(filepath.Join(root, "sys/bus/node"), 0o755))
	testenv.Must(t, os.Symlink("../../devices/system/node", filepath.Join(root, "sys/bus/node/devices")))
	return testenv.Run(t, "unshare", append([]string{
		"--mount", "sh", "-c", `mount --bind "$0" /sys && exec "$@"`, filepath.Join(root, "sys"), repo.NFD(t, "nfd-topology-updater"),
		"-kubeconfig", c.Kubeconfig, "-port", strconv.Itoa(testenv.FreePort(t)), "-config", filepath.Join(root, "updater.conf"),
		"-kubelet-state-dir", state, "-podresources-socket", filepath.Join(state, "pod-resources/kubelet.sock"),
		"-kubelet-config-uri", "file://" + filepath.Join(root, kubeletConfigFile),
	}, args...), "NODE_NAME="+node, "NODE_ADDRESS=", "KUBERNETES_NAMESPACE="+testenv.Namespace)
}

// awaitLines gives a program's object as sorted lines.
func awaitLines(t testing.TB, c *testenv.Cluster, node string, p *testenv.Process) []string {
	var object *nrt.NodeResourceTopology
	testenv.Eventually(t, func() (err error) {
		exited := p.Exited()
		if object, err = readTopology(c, node); err != nil && exited {
			t.Fatalf("%s: the program exited without an object", node)
		}
		return err
	})
	lines := []string{fmt.Sprint(object.TopologyPolicies, object.Attributes)}
	for _, zone := range object.Zones {
		lines = append(lines, fmt.Sprint(zone.Name, " ", zone.Type, zone.Parent, zone.Attributes, zone.Costs))
		for _, r := range zone.Resources {
			lines = append(lines, fmt.Sprintf("%s %s %s/%s/%s", zone.Name, r.Name, &r.Capacity, &r.Allocatable, &r.Available))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestAgainstNFD(t *testing.T) {
	c := startComparison(t)
	excluding := twoSockets()
	excluding.files = map[string]string{"updater.conf": "excludeList: {'*': [hugepages-2Mi], elsewhere: [memory]}"}
	unmanaged := twoSockets()
	unmanaged.allocatable.CpuIds, unmanaged.allocatable.Memory, unmanaged.pods = nil, nil, nil
	unmanaged.allocatable.Devices = unmanaged.allocatable.Devices[:2]
	unmanaged.files = map[string]string{kubeletConfigFile: kubeletConfig("none")}
	for _, test := range []struct {
		name string
		host host
		args []string
		// The lines that only one side has. NFD's are its faults.
		earmark, nfd []string
	}{
		{name: "two-sockets", host: twoSockets()},
		{name: "large", host: large()},
		{name: "excluding", host: excluding},
		{name: "unmanaged", host: unmanaged},
		{name: "one-namespace", host: twoSockets(), args: []string{"-watch-namespace=ml"}},
		{name: "no-fingerprint", host: twoSockets(), args: []string{"-pods-fingerprint=false"}},
		{name: "spanning-device", host: spanningDevice(),
			earmark: []string{"node-0 example.com/nic 2/2/1", "node-1 example.com/nic 1/1/0"},
			nfd:     []string{"node-0 example.com/nic 2/2/2", "node-1 example.com/nic 1/1/-1"}},
		{name: "gaps", host: gaps(),
			earmark: []string{
				"node-0 Node[] [{node-0 10} {node-2 20} {node-10 40}]",
				"node-10 Node[] [{node-0 40} {node-2 30} {node-10 10}]", "node-10 cpu 0/0/0",
				"node-2 Node[] [{node-0 20} {node-2 10} {node-10 30}]",
			},
			nfd: []string{
				"node-0 Node[] [{node-0 10} {node-1 20} {node-2 40}]",
				"node-1 Node[] []", "node-1 cpu 0/0/0",
				"node-2 Node[] [{node-0 20} {node-1 10} {node-2 30}]",
			}},
	} {
		t.Run(test.name, func(t *testing.T) {
			root := test.host.write(t)
			startKubelet(t, root, test.host)
			args := append(test.args, "-oneshot", "-sleep-interval=200ms")
			process, _ := startExporter(t, c, test.name, root, args...)
			ours := awaitLines(t, c, test.name, process)
			theirs := awaitLines(t, c, "nfd-"+test.name, startNFD(t, c, "nfd-"+test.name, root, test.host, args...))
			if diff := cmp.Diff([][]string{test.earmark, test.nfd}, [][]string{without(ours, theirs), without(theirs, ours)}); diff != "" {
				t.Errorf("%s\nEarmark:\n%s\nNFD:\n%s", diff, strings.Join(ours, "\n"), strings.Join(theirs, "\n"))
			}
		})
	}
}

func without(lines, others []string) (rest []string) {
	for _, line := range lines {
		if !slices.Contains(others, line) {
			rest = append(rest, line)
		}
	}
	return rest
}

// BenchmarkAgainstNFD runs both programs side by side, with their defaults, for a little over two of NFD's intervals.
func BenchmarkAgainstNFD(b *testing.B) {
	c := startComparison(b)
	testenv.Build(b, "earmark-topology")
	time.Sleep(5 * time.Second) // Until a CRD is this old, the API server delays each create by 2 s.
	for _, size := range []struct {
		name string
		host host
	}{{"small", twoSockets()}, {"large", large()}} {
		b.Run(size.name, func(b *testing.B) {
			root := size.host.write(b)
			startKubelet(b, root, size.host)
			theirs := startNFD(b, c, "nfd-"+size.name, root, size.host)
			ours, _ := startExporter(b, c, size.name, root)
			start := time.Now()
			awaitLines(b, c, size.name, ours)
			b.ReportMetric(time.Since(start).Seconds(), "first-object-s")
			time.Sleep(130 * time.Second)
			awaitLines(b, c, "nfd-"+size.name, theirs)
			b.ReportMetric(measure(b, "earmark", ours)/measure(b, "nfd", theirs), "rss-ratio")
			b.ReportMetric(0, "ns/op")
		})
	}
}

func measure(b *testing.B, name string, p *testenv.Process) (rss float64) {
	proc, err := procfs.NewProc(p.PID())
	testenv.Must(b, err)
	status, err := proc.NewStatus()
	testenv.Must(b, err)
	stat, err := proc.Stat()
	testenv.Must(b, err)
	b.ReportMetric(float64(status.VmRSS)/(1<<20), name+"-rss-MiB")
	b.ReportMetric(float64(status.VmHWM)/(1<<20), name+"-peak-MiB")
	b.ReportMetric(stat.CPUTime(), name+"-cpu-s")
	return float64(status.VmRSS)
}
