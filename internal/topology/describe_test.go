package topology

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/sets"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
	"pgregory.net/rapid"

	"earmark.dev/earmark/internal/topology/kubelet"
	"earmark.dev/earmark/internal/topology/numa"
)

// summary gives a line per zone: its costs, and each resource as capacity/allocatable/available.
func summary(c content) []string {
	var lines []string
	for _, zone := range c.Zones {
		words := []string{zone.Type, zone.Name}
		for _, cost := range zone.Costs {
			words = append(words, fmt.Sprintf("%s:%d", cost.Name, cost.Value))
		}
		for _, r := range zone.Resources {
			words = append(words, fmt.Sprintf("%s=%s/%s/%s", r.Name, short(r.Capacity.Value()), short(r.Allocatable.Value()), short(r.Available.Value())))
		}
		lines = append(lines, strings.Join(words, " "))
	}
	return lines
}

func short(n int64) string {
	if n > 0 && n%gi == 0 {
		return fmt.Sprintf("%dGi", n/gi)
	}
	return fmt.Sprint(n)
}

func factsOf(t *testing.T, h host) facts {
	t.Helper()
	machine, err := numa.Read(h.write(t))
	if err != nil {
		t.Fatal(err)
	}
	return facts{
		machine: machine, resources: kubelet.Resources{Allocatable: h.allocatable, Pods: h.pods},
		policy: kubelet.Policy{Name: "single-numa-node", Scope: "pod"}, namespace: allNamespaces, fingerprint: true,
	}
}

func TestZones(t *testing.T) {
	const zone0, zone1 = "Node node-0 node-0:10 node-1:21 ", "Node node-1 node-0:21 node-1:10 "
	for _, test := range []struct {
		name   string
		host   host
		change func(*facts)
		want   []string
	}{
		{name: "two sockets", host: twoSockets(), want: []string{
			zone0 + "cpu=8/6/4 example.com/gpu=2/2/1 hugepages-1Gi=4Gi/4Gi/3Gi memory=32Gi/26Gi/22Gi",
			zone1 + "cpu=8/8/7 example.com/gpu=1/1/1 hugepages-2Mi=1Gi/1Gi/1Gi memory=32Gi/30Gi/30Gi",
		}},
		{name: "gaps in NUMA ids", host: gaps(), want: []string{
			"Node node-0 node-0:10 node-2:20 node-10:40 cpu=4/3/3",
			"Node node-2 node-0:20 node-2:10 node-10:30 cpu=4/4/2",
			"Node node-10 node-0:40 node-2:30 node-10:10 cpu=0/0/0",
		}},
		{name: "a device in two zones", host: spanningDevice(), want: []string{
			zone0 + "cpu=8/1/1 example.com/nic=2/2/1",
			zone1 + "cpu=8/1/1 example.com/nic=1/1/0",
		}},
		{name: "no hugepages folder", host: host{
			zones:       []hostZone{{0, "0-1", "10", 8, nil}},
			allocatable: &podresources.AllocatableResourcesResponse{Memory: memory("memory", 7*gi, 0)},
		}, want: []string{"Node node-0 node-0:10 memory=8Gi/7Gi/7Gi"}},
		{name: "excluded resources that pods hold", host: twoSockets(),
			change: func(f *facts) { f.excluded = sets.New("cpu", gpu, "hugepages") },
			want: []string{
				zone0 + "hugepages-1Gi=4Gi/4Gi/3Gi memory=32Gi/26Gi/22Gi",
				zone1 + "hugepages-2Mi=1Gi/1Gi/1Gi memory=32Gi/30Gi/30Gi",
			}},
		{name: "one namespace", host: gaps(), change: func(f *facts) { f.namespace = "other" }, want: []string{
			"Node node-0 node-0:10 node-2:20 node-10:40 cpu=4/3/3",
			"Node node-2 node-0:20 node-2:10 node-10:30 cpu=4/4/4",
			"Node node-10 node-0:40 node-2:30 node-10:10 cpu=0/0/0",
		}},
		{name: "memory over two zones, held by the pod and by its container", host: twoSockets(),
			change: func(f *facts) {
				f.excluded = sets.New(gpu, "hugepages-1Gi", "hugepages-2Mi")
				p := pod("default", "big", &podresources.ContainerResources{CpuIds: []int64{2}, Memory: memory("memory", 8*gi, 0, 1)})
				p.CpuIds, p.Memory = []int64{2, 3, 4}, memory("memory", 40*gi, 0, 1)
				f.resources.Pods = []*podresources.PodResources{p}
			},
			want: []string{zone0 + "cpu=8/6/4 memory=32Gi/26Gi/0", zone1 + "cpu=8/8/7 memory=32Gi/30Gi/16Gi"}},
		{name: "a held device that has turned unhealthy", host: spanningDevice(),
			change: func(f *facts) {
				f.resources.Allocatable.Devices = []*podresources.ContainerDevices{devices(nic, "local", 0)}
			},
			want: []string{zone0 + "cpu=8/1/1 example.com/nic=1/1/1", zone1 + "cpu=8/1/1"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := factsOf(t, test.host)
			if test.change != nil {
				test.change(&f)
			}
			if diff := cmp.Diff(test.want, summary(describe(f))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAttributes(t *testing.T) {
	h := twoSockets()
	h.files = map[string]string{"sys/devices/cpu_core/cpus": "0-7\n", "sys/devices/cpu_atom/cpus": "8-15\n"}
	f := factsOf(t, h)
	f.namespace = "other"
	const plain = "[SingleNUMANodePodLevel] [{topologyManagerPolicy single-numa-node} {topologyManagerScope pod} {cpu_atom 8-15} {cpu_core 0-7}"
	check := func(f facts, want string) {
		t.Helper()
		if c := describe(f); fmt.Sprint(c.TopologyPolicies, c.Attributes) != want {
			t.Errorf("got  %v %v\nwant %s", c.TopologyPolicies, c.Attributes, want)
		}
	}
	check(f, plain+" {nodeTopologyPodsFingerprint "+twoSocketsFingerprint+"}]")
	off, empty := f, f
	off.fingerprint, empty.resources.Pods = false, nil
	check(off, plain+"]")
	check(empty, plain+"]")
}

func TestLegacyPolicy(t *testing.T) {
	for policy, want := range map[kubelet.Policy]string{
		{Name: "restricted", Scope: "container"}: "RestrictedContainerLevel",
		{Name: "best-effort", Scope: "pod"}:      "BestEffortPodLevel",
		{Name: "none", Scope: "pod"}:             "None",
		{Name: "restricted", Scope: "new"}:       "None",
	} {
		if got := legacyPolicy(policy); got != want {
			t.Errorf("%v: got %s, want %s", policy, got, want)
		}
	}
}

func TestTheKubeletsOrderDoesNotMatter(t *testing.T) {
	base := factsOf(t, twoSockets())
	rapid.Check(t, func(t *rapid.T) {
		f := base
		f.resources.Pods = slices.Clone(base.resources.Pods)
		for i := range rapid.IntRange(0, 6).Draw(t, "pods") {
			zones := rapid.SampledFrom([][]int64{{0}, {1}, {0, 1}, {7}}).Draw(t, "zones")
			f.resources.Pods = append(f.resources.Pods, pod("default", fmt.Sprint("p", i), &podresources.ContainerResources{
				CpuIds: rapid.SliceOfN(rapid.Int64Range(0, 20), 0, 4).Draw(t, "cpus"),
				Memory: memory("memory", rapid.Uint64Range(1, 40).Draw(t, "size")*gi, zones...),
			}))
		}
		want := describe(f)
		for _, zone := range want.Zones {
			for _, r := range zone.Resources {
				if r.Available.Sign() < 0 || r.Available.Cmp(r.Allocatable) > 0 {
					t.Fatalf("out of range: %v", summary(want))
				}
			}
		}
		f.resources.Pods = rapid.Permutation(f.resources.Pods).Draw(t, "order")
		f.resources.Allocatable = &podresources.AllocatableResourcesResponse{
			CpuIds:  rapid.Permutation(base.resources.Allocatable.CpuIds).Draw(t, "cpu order"),
			Devices: rapid.Permutation(base.resources.Allocatable.Devices).Draw(t, "device order"),
			Memory:  rapid.Permutation(base.resources.Allocatable.Memory).Draw(t, "memory order"),
		}
		if diff := cmp.Diff(want, describe(f)); diff != "" {
			t.Fatal(diff)
		}
	})
}
