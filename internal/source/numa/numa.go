// Package numa discovers the CPUs and memory of each NUMA node.
package numa

import (
	"strconv"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hostfs"
	"earmark.dev/earmark/internal/source/memory"
)

// New returns the numa source.
func New(root hostfs.Root) source.Source {
	// Not polled, because a balloon driver moves MemTotal by itself. Hot-plugging sends an event.
	return source.Of("numa", source.Single{
		Name: "numa.node", Read: root.Reader(nodes), Refresh: source.Once, Subsystems: []string{"cpu", "memory", "node"},
	})
}

func nodes(host hostfs.Dir) *feature.Set {
	instances, found := hostfs.ScanSystem(host, "node", func(id int, node hostfs.Dir) []map[string]string {
		cpus, _ := node.CPUs("cpulist")
		return []map[string]string{{
			"id":         strconv.Itoa(id),
			"cpus":       cpus.String(),
			"cpu_count":  strconv.Itoa(cpus.Size()),
			"memory_gib": memory.TotalGiB(node, "meminfo"),
		}}
	})
	if !found {
		return nil
	}
	return feature.Instances(instances...)
}
