package pci

import (
	"cmp"
	"strconv"
	"syscall"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source/hostfs"
)

const (
	widestLink = 32
	// noAnswer is the width field of a register that reads as all ones: the device is off, or has fallen off the bus.
	noAnswer = 63
)

// link is the width of a PCI Express link. The zero value is no link. Its speed is not read, because idle devices
// lower it.
type link struct{ current, max int64 }

// functions reads pci.function. It remembers the links, which a sleeping device cannot be asked for.
type functions struct{ links map[string]link }

func (f *functions) read(host hostfs.Dir) *feature.Set {
	links := map[string]link{}
	set := host.Instances(busDevices, func(address string, device hostfs.Dir) map[string]string {
		attributes := identify(device, "class", "vendor", "device")
		if attributes == nil {
			return nil
		}
		attributes["address"] = address
		attributes["driver"] = device.Link("driver")
		attributes["numa_node"] = cmp.Or(device.Value("numa_node"), "-1")
		if device.Link("physfn") != "" {
			return attributes // A virtual function has no link of its own.
		}
		if l := readLink(device, f.links[address]); l.max > 0 {
			links[address] = l
			attributes["current_link_width"] = strconv.FormatInt(l.current, 10)
			attributes["max_link_width"] = strconv.FormatInt(l.max, 10)
		}
		return attributes
	})
	if host.Err() == nil {
		f.links = links
	}
	return set
}

func readLink(device hostfs.Dir, last link) link {
	asleep := func() bool {
		status := device.Value("power/runtime_status")
		return status == "suspended" || status == "suspending" || status == "resuming"
	}
	// Asking would wake the device, or give a width that says nothing of its health.
	if last.max > 0 && asleep() {
		return last
	}
	current, ok := device.Int("current_link_width", syscall.EINVAL)
	if !ok {
		return link{}
	}
	widest, _ := device.Int("max_link_width", syscall.EINVAL)
	switch {
	case asleep() && (last.max > 0 || current == 0 || current > widestLink):
		return last
	case current == noAnswer:
		if widest > widestLink {
			widest = last.max
		}
		if widest == 0 {
			// It was already dead when the agent started. The port above it tells what it should have had.
			widest, _ = device.Int("../max_link_width", syscall.EINVAL)
		}
		return link{current: 0, max: min(widest, widestLink)}
	case widest > widestLink || current > widestLink:
		return link{}
	}
	return link{current, widest}
}
