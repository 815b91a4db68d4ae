package topology

import (
	"context"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"
	"k8s.io/utils/cpuset"

	"earmark.dev/earmark/internal/testenv"
)

const (
	gi  = 1 << 30
	gpu = "example.com/gpu"
	nic = "example.com/nic"

	twoSocketsFingerprint = "pfp0v0016ccb54cdf4563e50"
)

// host is a machine's sysfs and what its kubelet says.
type host struct {
	zones       []hostZone
	files       map[string]string
	allocatable *podresources.AllocatableResourcesResponse
	pods        []*podresources.PodResources
}

type hostZone struct {
	id              int
	cpus, distances string
	gib             int
	// pages counts huge pages by their size in KiB.
	pages map[int]int
}

func twoSockets() host {
	return host{
		zones: []hostZone{
			{0, "0-3,8-11", "10 21", 32, map[int]int{2048: 0, 1048576: 4}},
			{1, "4-7,12-15", "21 10", 32, map[int]int{2048: 512, 1048576: 0}},
		},
		allocatable: &podresources.AllocatableResourcesResponse{
			CpuIds:  []int64{1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15},
			Devices: []*podresources.ContainerDevices{devices(gpu, "a", 0), devices(gpu, "b", 0), devices(gpu, "c", 1), devices("example.com/nowhere", "x")},
			Memory: slices.Concat(memory("memory", 26*gi, 0), memory("memory", 30*gi, 1),
				memory("hugepages-1Gi", 4*gi, 0), memory("hugepages-2Mi", gi, 1)),
		},
		pods: []*podresources.PodResources{
			pod("ml", "trainer", &podresources.ContainerResources{
				CpuIds:  []int64{1, 9},
				Devices: []*podresources.ContainerDevices{devices(gpu, "a", 0)},
				Memory:  slices.Concat(memory("memory", 4*gi, 0), memory("hugepages-1Gi", gi, 0)),
			}),
			pod("default", "router", &podresources.ContainerResources{CpuIds: []int64{4}}),
			pod("default", "web", &podresources.ContainerResources{}),
		},
	}
}

// gaps has a zone with memory alone, whose name sorts before that of a lower id.
func gaps() host {
	pages := map[int]int{2048: 0}
	return host{
		zones:       []hostZone{{0, "0-3", "10 20 40", 8, pages}, {2, "4-7", "20 10 30", 8, pages}, {10, "", "40 30 10", 64, pages}},
		allocatable: &podresources.AllocatableResourcesResponse{CpuIds: []int64{1, 2, 3, 4, 5, 6, 7}},
		pods:        []*podresources.PodResources{pod("default", "db", &podresources.ContainerResources{CpuIds: []int64{4, 5}})},
	}
}

func spanningDevice() host {
	// The kubelet lists such a device once for each zone.
	wide := []*podresources.ContainerDevices{devices(nic, "wide", 0), devices(nic, "wide", 1)}
	return host{
		zones:       twoSockets().zones,
		allocatable: &podresources.AllocatableResourcesResponse{CpuIds: []int64{1, 4}, Devices: append(wide[:2:2], devices(nic, "local", 0))},
		pods:        []*podresources.PodResources{pod("default", "net", &podresources.ContainerResources{Devices: wide})},
	}
}

// large has 512 CPUs, 8 GPUs, 1,024 virtual functions and 250 pods.
func large() host { return sized(512, 1024, 250) }

// sized has 8 zones, each with a GPU. Each pod holds two CPUs, a virtual function and some memory.
func sized(cpus, vfs, pods int64) host {
	h := host{allocatable: &podresources.AllocatableResourcesResponse{}}
	for z := range int64(8) {
		distances := slices.Repeat([]string{"32"}, 8)
		distances[z] = "10"
		h.zones = append(h.zones, hostZone{int(z), fmt.Sprintf("%d-%d", z*cpus/8, (z+1)*cpus/8-1), strings.Join(distances, " "), 256, map[int]int{1048576: 16}})
		h.allocatable.Devices = append(h.allocatable.Devices, devices(gpu, fmt.Sprint("gpu", z), z))
		h.allocatable.Memory = slices.Concat(h.allocatable.Memory, memory("memory", 230*gi, z), memory("hugepages-1Gi", 16*gi, z))
	}
	for id := range cpus {
		h.allocatable.CpuIds = append(h.allocatable.CpuIds, id)
	}
	vf := func(i int64) *podresources.ContainerDevices { return devices(nic, fmt.Sprint("vf", i), i*8/vfs) }
	for i := range vfs {
		h.allocatable.Devices = append(h.allocatable.Devices, vf(i))
	}
	for i := range pods {
		h.pods = append(h.pods, pod("default", fmt.Sprint("worker-", 4*i), &podresources.ContainerResources{
			CpuIds: []int64{2 * i, 2*i + 1}, Devices: []*podresources.ContainerDevices{vf(4 * i)}, Memory: memory("memory", 4*gi, 4*i*8/vfs),
		}))
	}
	return h
}

func pod(namespace, name string, container *podresources.ContainerResources) *podresources.PodResources {
	container.Name = "main"
	return &podresources.PodResources{Namespace: namespace, Name: name, Containers: []*podresources.ContainerResources{container}}
}

func in(zones []int64) *podresources.TopologyInfo {
	if len(zones) == 0 {
		return nil
	}
	info := &podresources.TopologyInfo{}
	for _, id := range zones {
		info.Nodes = append(info.Nodes, &podresources.NUMANode{ID: id})
	}
	return info
}

func devices(resource, id string, zones ...int64) *podresources.ContainerDevices {
	return &podresources.ContainerDevices{ResourceName: resource, DeviceIds: []string{id}, Topology: in(zones)}
}

func memory(resource string, size uint64, zones ...int64) []*podresources.ContainerMemory {
	return []*podresources.ContainerMemory{{MemoryType: resource, Size: size, Topology: in(zones)}}
}

const kubeletConfigFile = "var/lib/kubelet/config.yaml"

func kubeletConfig(policy string) string {
	return "apiVersion: kubelet.config.k8s.io/v1beta1\nkind: KubeletConfiguration\ntopologyManagerPolicy: " + policy + "\ntopologyManagerScope: pod\n"
}

// write returns a host root.
func (h host) write(t testing.TB) string {
	t.Helper()
	// A socket's path may have only about a hundred bytes, too few for t.TempDir.
	root, err := os.MkdirTemp("", "host")
	testenv.Must(t, err)
	t.Cleanup(func() { testenv.Must(t, os.RemoveAll(root)) })
	files := map[string]string{kubeletConfigFile: kubeletConfig("single-numa-node")}
	for _, z := range h.zones {
		dir := fmt.Sprintf("sys/devices/system/node/node%d/", z.id)
		files[dir+"cpulist"] = z.cpus + "\n"
		files[dir+"distance"] = z.distances + "\n"
		files[dir+"meminfo"] = fmt.Sprintf("Node %d MemTotal:       %d kB\nNode %[1]d MemFree:        1024 kB\n", z.id, z.gib<<20)
		for size, n := range z.pages {
			files[fmt.Sprintf("%shugepages/hugepages-%dkB/nr_hugepages", dir, size)] = fmt.Sprintln(n)
		}
		cpus, err := cpuset.Parse(z.cpus)
		testenv.Must(t, err)
		for _, id := range cpus.List() {
			files[fmt.Sprintf("%scpu%d/topology/core_id", dir, id)] = fmt.Sprintln(id)
		}
	}
	maps.Copy(files, h.files)
	for name, text := range files {
		writeFile(t, filepath.Join(root, name), text)
	}
	return root
}

func writeFile(t testing.TB, path, text string) {
	t.Helper()
	testenv.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	testenv.Must(t, os.WriteFile(path, []byte(text), 0o644))
}

// kubeletServer serves the pod-resources API on a host root's socket.
type kubeletServer struct {
	podresources.UnimplementedPodResourcesListerServer
	socket string
	server *grpc.Server

	mu    sync.Mutex
	host  host
	lists int
}

func startKubelet(t testing.TB, root string, h host) *kubeletServer {
	t.Helper()
	k := &kubeletServer{socket: filepath.Join(root, "var/lib/kubelet/pod-resources/kubelet.sock"), host: h, server: grpc.NewServer()}
	testenv.Must(t, os.MkdirAll(filepath.Dir(k.socket), 0o750))
	listener, err := net.Listen("unix", k.socket)
	testenv.Must(t, err)
	podresources.RegisterPodResourcesListerServer(k.server, k)
	go func() { _ = k.server.Serve(listener) }()
	t.Cleanup(k.server.Stop)
	return k
}

func (k *kubeletServer) become(h host) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.host = h
}

func (k *kubeletServer) List(context.Context, *podresources.ListPodResourcesRequest) (*podresources.ListPodResourcesResponse, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.lists++
	// A real kubelet's order changes too.
	pods := slices.Clone(k.host.pods)
	if k.lists%2 == 0 {
		slices.Reverse(pods)
	}
	return &podresources.ListPodResourcesResponse{PodResources: pods}, nil
}

func (k *kubeletServer) GetAllocatableResources(context.Context, *podresources.AllocatableResourcesRequest) (*podresources.AllocatableResourcesResponse, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.host.allocatable, nil
}
