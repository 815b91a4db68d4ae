package hostfs

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/utils/cpuset"
)

// maxCPUs is four times what Linux can be built for.
const maxCPUs = 1 << 15

// CPUs returns the CPU list in a file, such as 0-15,32-47.
func (d Dir) CPUs(name string) (cpuset.CPUSet, bool) {
	text, ok := d.Text(name)
	cpus, err := parseCPUs(text)
	if err != nil {
		d.Failf(name, "%.200v", err)
	}
	return cpus, ok && err == nil
}

// parseCPUs counts first, because cpuset stores each CPU of a range.
func parseCPUs(text string) (cpuset.CPUSet, error) {
	var count uint64
	for part := range strings.SplitSeq(text, ",") {
		from, to, _ := strings.Cut(part, "-")
		// Whatever is no number is left for cpuset to refuse.
		first, _ := strconv.Atoi(from)
		last, _ := strconv.Atoi(to)
		if count += uint64(max(last, first)-first) + 1; count > maxCPUs || max(first, last) >= maxCPUs {
			return cpuset.New(), fmt.Errorf("it lists more than %d CPUs, or numbers them higher", maxCPUs)
		}
	}
	return cpuset.Parse(text)
}
