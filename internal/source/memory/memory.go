// Package memory discovers the amount and layout of memory, swap, huge pages and NVDIMMs.
package memory

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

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

var hugePageDir = regexp.MustCompile(`^hugepages-(\d{1,15})kB$`)

func hugePages(host hostfs.Dir) *feature.Set {
	attributes := map[string]string{"enabled": "false"}
	sizes, ok := host.Sub("sys/kernel/mm/hugepages")
	if !ok {
		return feature.Attributes(attributes)
	}
	for _, name := range sizes.Names() {
		m := hugePageDir.FindStringSubmatch(name)
		if m == nil {
			continue
		}
		kiB, _ := strconv.ParseInt(m[1], 10, 64)
		count := sizes.Value(name + "/nr_hugepages")
		attributes["hugepages-"+resource.NewQuantity(kiB<<10, resource.BinarySI).String()] = count
		if count != "" && count != "0" {
			attributes["enabled"] = "true"
		}
	}
	return feature.Attributes(attributes)
}

func total(host hostfs.Dir) *feature.Set {
	return feature.Attributes(map[string]string{"gib": TotalGiB(host, "proc/meminfo")})
}

// TotalGiB returns the MemTotal of a meminfo file to the nearest GiB. The exact figure differs between like
// machines, and from one boot to the next.
func TotalGiB(dir hostfs.Dir, name string) string {
	gib, ok := parseTotalGiB(dir.Required(name))
	if !ok {
		dir.Failf(name, "no MemTotal line")
	}
	return strconv.FormatInt(gib, 10)
}

var memTotal = regexp.MustCompile(`\bMemTotal:\s*(\d{1,15}) kB`)

func parseTotalGiB(meminfo string) (int64, bool) {
	m := memTotal.FindStringSubmatch(meminfo)
	if m == nil {
		return 0, false
	}
	const kiBPerGiB = 1 << 20
	kiB, _ := strconv.ParseInt(m[1], 10, 64)
	if kiB == 0 {
		return 0, true
	}
	return max(1, (kiB+kiBPerGiB/2)/kiBPerGiB), true
}
