// Package numa reads a machine's NUMA nodes from sysfs.
package numa

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/utils/cpuset"

	"earmark.dev/earmark/internal/source/hostfs"
	"earmark.dev/earmark/internal/source/memory"
)

// Machine is what sysfs says about a host.
type Machine struct {
	// Nodes are sorted by ID. IDs may have gaps.
	Nodes []Node
	// CoreKinds maps each kind of core of a hybrid processor, such as cpu_atom, to its CPU list.
	CoreKinds map[string]string
}

// Node is one NUMA node.
type Node struct {
	ID   int64
	CPUs cpuset.CPUSet
	// Distances[i] is the distance to Machine.Nodes[i].
	Distances []int64
	// Memory gives bytes by resource name: memory, hugepages-2Mi and so on.
	Memory map[string]int64
}

const localDistance = 10

// Read reads the sysfs under a host root.
func Read(hostRoot string) (Machine, error) {
	host := hostfs.Root(hostRoot).Dir()
	machine := Machine{Nodes: readNodes(host), CoreKinds: readCoreKinds(host)}
	return machine, host.Err()
}

func readNodes(host hostfs.Dir) []Node {
	nodes, _ := hostfs.ScanSystem(host, "node", func(id int, dir hostfs.Dir) []Node {
		return []Node{{ID: int64(id), CPUs: readCPUs(dir, "cpulist"), Distances: readDistances(dir), Memory: readMemory(dir)}}
	})
	if len(nodes) == 0 {
		// A kernel built without NUMA has one node, and no folder for it.
		return []Node{{CPUs: readCPUs(host, "sys/devices/system/cpu/online"), Distances: []int64{localDistance}}}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	for _, node := range nodes {
		if len(node.Distances) != len(nodes) {
			host.Failf("sys/devices/system/node/node"+strconv.FormatInt(node.ID, 10)+"/distance", "%d distances for %d NUMA nodes", len(node.Distances), len(nodes))
		}
	}
	return nodes
}

func readCPUs(dir hostfs.Dir, name string) cpuset.CPUSet {
	cpus, ok := dir.CPUs(name)
	if !ok {
		dir.Failf(name, "missing")
	}
	return cpus
}

func readDistances(node hostfs.Dir) (distances []int64) {
	for field := range strings.FieldsSeq(node.Required("distance")) {
		distance, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			node.Failf("distance", "%.40q is not a number", field)
		}
		distances = append(distances, distance)
	}
	return distances
}

func readMemory(node hostfs.Dir) map[string]int64 {
	bytes := map[string]int64{}
	if node.Exists("meminfo") {
		bytes["memory"] = memory.Total(node, "meminfo")
	}
	for _, pool := range memory.Pools(node, "hugepages") {
		bytes[pool.Name] = pool.Pages * pool.PageSize
	}
	return bytes
}

func readCoreKinds(host hostfs.Dir) map[string]string {
	devices, ok := host.Sub("sys/devices")
	if !ok {
		return nil
	}
	kinds := map[string]string{}
	for _, name := range devices.Names() {
		if !strings.HasPrefix(name, "cpu_") {
			continue
		}
		if cpus, ok := devices.CPUs(name + "/cpus"); ok {
			kinds[name] = cpus.String()
		}
	}
	return kinds
}
