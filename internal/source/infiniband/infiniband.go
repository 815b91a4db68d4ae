// Package infiniband discovers the ports of RDMA adapters.
package infiniband

import (
	"cmp"
	"regexp"
	"syscall"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hostfs"
)

// New returns the infiniband source.
func New(root hostfs.Root) source.Source {
	return source.Of("infiniband",
		source.Single{Name: "infiniband.port", Read: root.Reader(ports), Subsystems: []string{"infiniband"}})
}

// ports is empty rather than absent without the driver, so that a rule that counts ports sees none.
func ports(host hostfs.Dir) *feature.Set {
	all, _ := hostfs.Scan(host, "sys/class/infiniband", func(device string, adapter hostfs.Dir) []map[string]string {
		own, _ := hostfs.Scan(adapter, "ports", func(number string, port hostfs.Dir) []map[string]string {
			attributes := readPort(port)
			attributes["device"], attributes["port"] = device, number
			return []map[string]string{attributes}
		})
		return own
	})
	return feature.Instances(all...)
}

var (
	stateName = regexp.MustCompile(`^\d+: (\w+)$`) // 4: ACTIVE
	wholeRate = regexp.MustCompile(`^\d+`)         // 400 Gb/sec (4X NDR)
)

// readPort leaves out what wanders while a port is down: its physical state, and its nominal rate.
func readPort(port hostfs.Dir) map[string]string {
	attributes := map[string]string{"link_layer": port.Value("link_layer"), "rate_gbps": "0"}
	text := port.Required("state")
	state := stateName.FindStringSubmatch(text)
	if state == nil {
		port.Failf("state", "%.40q is not a port state", text)
		return attributes
	}
	attributes["state"] = state[1]
	if state[1] != "DOWN" {
		// EINVAL is the answer for a link width that the kernel does not know.
		attributes["rate_gbps"] = cmp.Or(wholeRate.FindString(port.Value("rate", syscall.EINVAL)), "0")
	}
	return attributes
}
