// Package network discovers network interfaces.
package network

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hostfs"
)

const classNet = "sys/class/net"

// Config is sources.network.
type Config struct {
	// IncludePodInterfaces lists the host ends of pods' links in network.virtual. Every pod then causes writes.
	IncludePodInterfaces bool `json:"includePodInterfaces,omitempty"`
	// IgnoreVirtual holds patterns, as of a shell, for more names to leave out of network.virtual.
	IgnoreVirtual []string `json:"ignoreVirtual,omitempty"`
}

// Warnings names the settings that will not do what was meant.
func (c Config) Warnings() []string {
	var warnings []string
	for _, pattern := range c.IgnoreVirtual {
		if _, err := path.Match(pattern, ""); err != nil {
			warnings = append(warnings, fmt.Sprintf("sources.network.ignoreVirtual: %q matches nothing: %v", pattern, err))
		}
	}
	return warnings
}

// New returns the network source.
func New(root hostfs.Root, cfg Config) source.Source {
	return source.Of("network",
		// A pod without host networking gets no "net" events, but it does hear a card or a virtual function arrive.
		source.Single{Name: "network.device", Read: root.Reader(devices), Subsystems: []string{"net", "pci", "usb", "virtio"}}.
			LabelIf(map[string]source.Test{
				"network-sriov.capable":    source.Positive("sriov_totalvfs"),
				"network-sriov.configured": source.Positive("sriov_numvfs"),
			}),
		source.Single{Name: "network.virtual", Read: root.Reader(cfg.virtual), Subsystems: []string{"net"}},
	)
}

// isInterface skips the one file that the bonding driver keeps among the interfaces.
func isInterface(name string) bool { return name != "bonding_masters" }

func devices(host hostfs.Dir) *feature.Set {
	return host.Instances(classNet, func(name string, link hostfs.Dir) map[string]string {
		if !isInterface(name) {
			return nil
		}
		device, ok := link.Sub("device")
		if !ok {
			return nil
		}
		attributes := readLink(name, link)
		device.Copy(attributes, "", "sriov_numvfs", "sriov_totalvfs")
		return attributes
	})
}

func (c Config) virtual(host hostfs.Dir) *feature.Set {
	return host.Instances(classNet, func(name string, link hostfs.Dir) map[string]string {
		if !isInterface(name) || c.ignores(name) || (!c.IncludePodInterfaces && leadsToPod(name, link)) || link.Exists("device") {
			return nil
		}
		return readLink(name, link)
	})
}

func (c Config) ignores(name string) bool {
	return slices.ContainsFunc(c.IgnoreVirtual, func(pattern string) bool {
		matches, _ := path.Match(pattern, name)
		return matches
	})
}

func readLink(name string, link hostfs.Dir) map[string]string {
	attributes := map[string]string{"name": name}
	link.Copy(attributes, "", "operstate", "mtu")
	// EINVAL is the answer of a link that is down, or that has no notion of speed.
	if speed, ok := link.Text("speed", syscall.EINVAL); ok {
		attributes["speed"] = speed
	}
	return attributes
}

var podLinkName = regexp.MustCompile(`^(?:` + strings.Join([]string{
	`veth.+`,                            // the bridge and ptp plugins, Flannel, kindnet, kube-router, Weave, Docker
	`(?:cali|eni|gke|vlan)[0-9a-f]{11}`, // Calico, Amazon VPC, GKE
	`lxc[0-9a-f]{6,12}|tmp[0-9a-f]{5}`,  // Cilium, and its pod end before that moves
	`azv[0-9a-f]{7,12}`,                 // Azure
	`[0-9a-f]{15}|[0-9a-f]{13}_p`,       // OVN-Kubernetes
	`[0-9a-f]{4,12}_(?:\w+_)?[hc]`,      // Kube-OVN
	`[-.a-z0-9]{1,8}-[0-9a-f]{6}`,       // Antrea
}, "|") + `)$`)

// leadsToPod goes by name, because sysfs does not tell a pod's veth from the one that a containerised node has for
// its uplink. VLANs, bonds and bridges have a device type, which keeps them in whatever their names.
func leadsToPod(name string, link hostfs.Dir) bool {
	return podLinkName.MatchString(name) && !strings.Contains(link.Value("uevent", syscall.ENODEV), "DEVTYPE=")
}
