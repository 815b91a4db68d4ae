// Package numa reads a machine's NUMA nodes from sysfs.
package numa

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/utils/cpuset"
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

var memTotal = regexp.MustCompile(`MemTotal:\s+(\d+) kB`)

// Read reads the sysfs under a host root.
func Read(hostRoot string) (Machine, error) {
	devices := filepath.Join(hostRoot, "sys/devices")
	nodes, err := readNodes(filepath.Join(devices, "system"))
	if err != nil {
		return Machine{}, err
	}
	kinds, err := readCoreKinds(devices)
	return Machine{Nodes: nodes, CoreKinds: kinds}, err
}

func readNodes(system string) ([]Node, error) {
	entries, err := readDir(filepath.Join(system, "node"))
	if err != nil {
		return nil, err
	}
	var nodes []Node
	for _, entry := range entries {
		id, ok := numberIn(entry.Name(), "node", "")
		if !ok {
			continue
		}
		node, err := readNode(filepath.Join(system, "node", entry.Name()), id)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, node)
	}
	if len(nodes) == 0 {
		// A kernel built without NUMA has one node, and no folder for it.
		cpus, err := readFile(filepath.Join(system, "cpu/online"), cpuset.Parse)
		return []Node{{CPUs: cpus, Distances: []int64{localDistance}}}, err
	}
	slices.SortFunc(nodes, func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
	for _, node := range nodes {
		if len(node.Distances) != len(nodes) {
			return nil, fmt.Errorf("%s/node/node%d/distance: %d distances for %d NUMA nodes", system, node.ID, len(node.Distances), len(nodes))
		}
	}
	return nodes, nil
}

func readNode(dir string, id int64) (Node, error) {
	cpus, cpuErr := readFile(filepath.Join(dir, "cpulist"), cpuset.Parse)
	distances, distanceErr := readFile(filepath.Join(dir, "distance"), parseDistances)
	memory, memoryErr := readMemory(dir)
	return Node{ID: id, CPUs: cpus, Distances: distances, Memory: memory}, cmp.Or(cpuErr, distanceErr, memoryErr)
}

func readMemory(dir string) (map[string]int64, error) {
	memory := map[string]int64{}
	if total, err := readFile(filepath.Join(dir, "meminfo"), parseMemTotal); err == nil {
		memory["memory"] = total
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	sizes, err := readDir(filepath.Join(dir, "hugepages"))
	if err != nil {
		return nil, err
	}
	for _, size := range sizes {
		kib, ok := numberIn(size.Name(), "hugepages-", "kB")
		if !ok {
			continue
		}
		pages, err := readFile(filepath.Join(dir, "hugepages", size.Name(), "nr_hugepages"), parseInt)
		if err != nil {
			return nil, err
		}
		memory["hugepages-"+resource.NewQuantity(kib<<10, resource.BinarySI).String()] = pages * kib << 10
	}
	return memory, nil
}

func readCoreKinds(devices string) (map[string]string, error) {
	entries, err := readDir(devices)
	if err != nil {
		return nil, err
	}
	kinds := map[string]string{}
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), "cpu_") {
			continue
		}
		if cpus, err := readFile(filepath.Join(devices, entry.Name(), "cpus"), cpuset.Parse); err == nil {
			kinds[entry.Name()] = cpus.String()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return kinds, nil
}

// readDir takes a missing folder for an empty one.
func readDir(dir string) ([]os.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}

func readFile[T any](path string, parse func(string) (T, error)) (value T, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if value, err = parse(strings.TrimSpace(string(data))); err != nil {
		return value, fmt.Errorf("%s: %w", path, err)
	}
	return value, nil
}

// numberIn returns the number between a name's prefix and suffix.
func numberIn(name, prefix, suffix string) (int64, bool) {
	name, hasPrefix := strings.CutPrefix(name, prefix)
	name, hasSuffix := strings.CutSuffix(name, suffix)
	n, err := parseInt(name)
	return n, hasPrefix && hasSuffix && err == nil
}

func parseInt(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) }

func parseDistances(text string) ([]int64, error) {
	var distances []int64
	for field := range strings.FieldsSeq(text) {
		distance, err := parseInt(field)
		if err != nil {
			return nil, err
		}
		distances = append(distances, distance)
	}
	return distances, nil
}

func parseMemTotal(text string) (int64, error) {
	match := memTotal.FindStringSubmatch(text)
	if match == nil {
		return 0, errors.New("no MemTotal line")
	}
	kib, err := parseInt(match[1])
	return kib << 10, err
}
