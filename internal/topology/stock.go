package topology

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"earmark.dev/earmark/internal/topology/numa"
)

const cpu = "cpu"

type device struct{ resource, id string }

type memoryBlock struct {
	resource string
	zones    []int64
	size     int64
}

// holdings is what pods have to themselves. The kubelet lists nothing that is shared, so no Pod needs to be read.
type holdings struct {
	cpus    sets.Set[int64]
	devices sets.Set[device]
	memory  []memoryBlock
}

func holdingsOf(pods []*podresources.PodResources, namespace string) holdings {
	h := holdings{cpus: sets.New[int64](), devices: sets.New[device]()}
	for _, pod := range pods {
		if namespace != allNamespaces && pod.GetNamespace() != namespace {
			continue
		}
		h.cpus.Insert(pod.GetCpuIds()...)
		h.addMemory(pod.GetMemory())
		for _, container := range pod.GetContainers() {
			h.cpus.Insert(container.GetCpuIds()...)
			// A pod's own allocation includes those of its containers.
			if len(pod.GetMemory()) == 0 {
				h.addMemory(container.GetMemory())
			}
			for _, devices := range container.GetDevices() {
				for _, id := range devices.GetDeviceIds() {
					h.devices.Insert(device{devices.GetResourceName(), id})
				}
			}
		}
	}
	// Narrow blocks come first: they have no choice of zone.
	slices.SortFunc(h.memory, func(a, b memoryBlock) int {
		return cmp.Or(cmp.Compare(len(a.zones), len(b.zones)), slices.Compare(a.zones, b.zones))
	})
	return h
}

func (h *holdings) addMemory(blocks []*podresources.ContainerMemory) {
	for _, block := range blocks {
		h.memory = append(h.memory, memoryBlock{block.GetMemoryType(), zonesOf(block.GetTopology()), int64(block.GetSize())})
	}
}

func zonesOf(topology *podresources.TopologyInfo) []int64 {
	var ids []int64
	for _, node := range topology.GetNodes() {
		ids = append(ids, node.GetID())
	}
	return ids
}

type amount struct{ allocatable, available int64 }

// stock counts resources by NUMA id and name.
type stock map[int64]map[string]amount

func (s stock) add(zone int64, name string, n int64, held bool) {
	if s[zone] == nil {
		s[zone] = map[string]amount{}
	}
	a := s[zone][name]
	a.allocatable += n
	if !held {
		a.available += n
	}
	s[zone][name] = a
}

func (s stock) addCPUs(machine numa.Machine, allocatable []int64, held sets.Set[int64]) {
	for _, node := range machine.Nodes {
		for _, id := range allocatable {
			if node.CPUs.Contains(int(id)) {
				s.add(node.ID, cpu, 1, held.Has(id))
			}
		}
	}
}

// addDevices counts a device in each of its zones, and as taken in each when a pod holds it.
func (s stock) addDevices(allocatable []*podresources.ContainerDevices, held sets.Set[device]) {
	for _, devices := range allocatable {
		for _, zone := range zonesOf(devices.GetTopology()) {
			for _, id := range devices.GetDeviceIds() {
				s.add(zone, devices.GetResourceName(), 1, held.Has(device{devices.GetResourceName(), id}))
			}
		}
	}
}

// addMemory drains a block's zones in order, as the kubelet's memory manager does.
func (s stock) addMemory(allocatable []*podresources.ContainerMemory, held []memoryBlock) {
	for _, block := range allocatable {
		for _, zone := range zonesOf(block.GetTopology()) {
			s.add(zone, block.GetMemoryType(), int64(block.GetSize()), false)
		}
	}
	for _, block := range held {
		for _, zone := range block.zones {
			if a, ok := s[zone][block.resource]; ok {
				taken := min(a.available, block.size)
				a.available -= taken
				block.size -= taken
				s[zone][block.resource] = a
			}
		}
	}
}
