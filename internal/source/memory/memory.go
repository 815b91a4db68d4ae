// Package memory discovers the amount and layout of memory, swap, huge pages and NVDIMMs.
package memory

import (
	"cmp"
	"strconv"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hostfs"
)

// New returns the memory source.
func New(root hostfs.Root) source.Source {
	return source.Of("memory",
		source.Single{Name: "memory.hugepages", Read: root.Reader(hugePages)},
		source.Single{Name: "memory.numa", Read: root.Reader(numa), Subsystems: []string{"node"}}.
			LabelIf(map[string]source.Test{"memory-numa": source.Has("is_numa", "true")}),
		source.Single{Name: "memory.nv", Read: root.Reader(nvdimms), Subsystems: []string{"nd"}}.
			LabelIf(map[string]source.Test{
				"memory-nv.present": func(feature.Pairs) bool { return true },
				"memory-nv.dax":     source.Has("devtype", "nd_dax"),
			}),
		source.Single{Name: "memory.swap", Read: root.Reader(swap)}.
			LabelIf(map[string]source.Test{"memory-swap": source.Has("enabled", "true")}),
		// Not polled, because a balloon driver moves MemTotal by itself. Hot-plugging sends an event.
		source.Single{Name: "memory.total", Read: root.Reader(total), Refresh: source.Once, Subsystems: []string{"memory"}},
	)
}

func numa(host hostfs.Dir) *feature.Set {
	nodes, found := hostfs.ScanSystem(host, "node", func(id int, _ hostfs.Dir) []int { return []int{id} })
	if !found {
		return nil
	}
	return feature.Attributes(map[string]string{
		"is_numa":    strconv.FormatBool(len(nodes) > 1),
		"node_count": strconv.Itoa(len(nodes)),
	})
}

func swap(host hostfs.Dir) *feature.Set {
	text, ok := host.Text("proc/swaps")
	if !ok {
		return nil
	}
	// The first line is a header.
	return feature.Attributes(map[string]string{"enabled": strconv.FormatBool(strings.Contains(text, "\n"))})
}

func nvdimms(host hostfs.Dir) *feature.Set {
	return cmp.Or(host.Instances("sys/bus/nd/devices", func(name string, device hostfs.Dir) map[string]string {
		attributes := map[string]string{"name": name}
		device.Copy(attributes, "", "devtype", "mode")
		return attributes
	}), feature.Instances())
}

func hugePages(host hostfs.Dir) *feature.Set {
	attributes := map[string]string{"enabled": "false"}
	for _, pool := range Pools(host, "sys/kernel/mm/hugepages") {
		attributes[pool.Name] = strconv.FormatInt(pool.Pages, 10)
		if pool.Pages > 0 {
			attributes["enabled"] = "true"
		}
	}
	return feature.Attributes(attributes)
}

func total(host hostfs.Dir) *feature.Set {
	return feature.Attributes(map[string]string{"gib": TotalGiB(host, "proc/meminfo")})
}
