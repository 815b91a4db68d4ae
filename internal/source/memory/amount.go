package memory

import (
	"regexp"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"earmark.dev/earmark/internal/source/hostfs"
)

// Pool is the huge pages of one size.
type Pool struct {
	// Name is that of the Kubernetes resource, such as hugepages-2Mi.
	Name            string
	Pages, PageSize int64
}

var poolDir = regexp.MustCompile(`^hugepages-(\d{1,15})kB$`)

// Pools reads a directory of huge page pools, the machine's or a NUMA node's.
func Pools(dir hostfs.Dir, name string) []Pool {
	sizes, ok := dir.Sub(name)
	if !ok {
		return nil
	}
	var pools []Pool
	for _, entry := range sizes.Names() {
		m := poolDir.FindStringSubmatch(entry)
		if m == nil {
			continue
		}
		kiB, _ := strconv.ParseInt(m[1], 10, 64)
		if pages, ok := sizes.Int(entry + "/nr_hugepages"); ok {
			pools = append(pools, Pool{"hugepages-" + resource.NewQuantity(kiB<<10, resource.BinarySI).String(), pages, kiB << 10})
		}
	}
	return pools
}

// Total returns the MemTotal of a meminfo file, in bytes.
func Total(dir hostfs.Dir, name string) int64 {
	bytes, ok := parseTotal(dir.Required(name))
	if !ok {
		dir.Failf(name, "no MemTotal line")
	}
	return bytes
}

// TotalGiB is Total to the nearest GiB. The exact figure differs between like machines, and from one boot to the next.
func TotalGiB(dir hostfs.Dir, name string) string {
	return strconv.FormatInt(nearestGiB(Total(dir, name)), 10)
}

var memTotal = regexp.MustCompile(`\bMemTotal:\s*(\d{1,15}) kB`)

func parseTotal(meminfo string) (int64, bool) {
	m := memTotal.FindStringSubmatch(meminfo)
	if m == nil {
		return 0, false
	}
	kiB, _ := strconv.ParseInt(m[1], 10, 64)
	return kiB << 10, true
}

// nearestGiB is 0 only for no memory at all.
func nearestGiB(bytes int64) int64 {
	const gib = 1 << 30
	return max(min(bytes, 1), (bytes+gib/2)/gib)
}
