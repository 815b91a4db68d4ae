package census

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/words"
)

// trait is something that a node has an amount of, such as GPUs of one model.
type trait struct {
	// feature is where it is read from, by its place in readers.
	feature int
	// noun is singular if the trait is counted, and otherwise a unit.
	noun, detail string
	measured     bool
}

func (t trait) compare(o trait) int {
	return cmp.Or(cmp.Compare(t.feature, o.feature), cmp.Compare(t.noun, o.noun), cmp.Compare(t.detail, o.detail))
}

func (t trait) of(amount int) string {
	if t.measured {
		return fmt.Sprintf("%d %s", amount, t.noun)
	}
	return words.Count(amount, t.noun)
}

func (t trait) withDetail(text string) string { return words.WithDetail(text, t.detail) }

// same allows for usable memory, which varies a little between like machines.
func (t trait) same(a, b int) bool {
	return a == b || t.measured && max(a-b, b-a)*100 <= max(a, b, 100)
}

type amounts map[trait]int

// reader counts the traits in one feature.
type reader struct {
	feature string
	read    func(set *feature.Set, add func(t trait, amount int))
}

func readers() []reader {
	number := func(p feature.Pairs, name string) int {
		n, _ := strconv.Atoi(p.Value(name)) // What is missing counts as none.
		return n
	}
	each := func(read func(feature.Pairs, func(trait, int))) func(*feature.Set, func(trait, int)) {
		return func(set *feature.Set, add func(trait, int)) {
			for _, instance := range set.Instances() {
				read(instance, add)
			}
		}
	}
	return []reader{
		{"cpu.topology", func(set *feature.Set, add func(trait, int)) {
			add(trait{noun: "socket"}, number(set.Attributes(), "socket_count"))
		}},
		{"numa.node", each(func(node feature.Pairs, add func(trait, int)) {
			add(trait{noun: "NUMA node"}, 1)
			add(trait{noun: "CPU"}, number(node, "cpu_count"))
		})},
		{"memory.total", func(set *feature.Set, add func(trait, int)) {
			add(trait{noun: "GiB of memory", measured: true}, number(set.Attributes(), "gib"))
		}},
		{"pci.device", each(func(device feature.Pairs, add func(trait, int)) {
			if noun := deviceNoun(device); noun != "" {
				add(trait{noun: noun, detail: model(device)}, 1)
			}
		})},
		{"pci.function", each(func(device feature.Pairs, add func(trait, int)) {
			if deviceNoun(device) != "" && number(device, "current_link_width") < number(device, "max_link_width") {
				add(trait{noun: "narrowed PCIe link", detail: model(device)}, 1)
			}
		})},
		{"infiniband.port", each(func(port feature.Pairs, add func(trait, int)) {
			if port.Value("state") == "ACTIVE" {
				add(trait{noun: "active RDMA port", detail: port.Value("rate_gbps") + " Gb/s"}, 1)
			}
		})},
		{"storage.disk", each(func(disk feature.Pairs, add func(trait, int)) {
			// Virtual disks come and go with pods' volumes.
			if kind := disk.Value("kind"); kind != "virtual" {
				add(trait{noun: "disk", detail: fmt.Sprintf("%s, %s GB", kind, disk.Value("size_gb"))}, 1)
			}
		})},
	}
}

// deviceNoun is "" for a device that tells nothing about what a node is for.
func deviceNoun(device feature.Pairs) string {
	// The consoles of ASPEED's and Matrox's BMCs, and of QEMU, Cirrus, virtio, VMware, Hyper-V and Amazon.
	consoles := []string{"1a03", "102b", "1234", "1013", "1af4", "15ad", "1414", "1d0f"}
	switch class := device.Value("class"); {
	case strings.HasPrefix(class, "03") && !slices.Contains(consoles, device.Value("vendor")):
		return "GPU"
	// Amazon's Inferentia and Trainium call themselves system peripherals.
	case strings.HasPrefix(class, "12"), class == "0b40", class == "0880" && device.Value("vendor") == "1d0f":
		return "accelerator"
	case strings.HasPrefix(class, "02"):
		return "network adapter"
	}
	return ""
}

func model(device feature.Pairs) string {
	vendor := device.Value("vendor")
	makers := map[string]string{"10de": "NVIDIA ", "1002": "AMD ", "8086": "Intel ", "1da3": "Habana ", "15b3": "Mellanox ", "14e4": "Broadcom ", "1d0f": "Amazon "}
	return makers[vendor] + vendor + ":" + device.Value("device")
}

// The features that say which machine a node is.
const (
	firmware  = "system.dmiid"
	processor = "cpu.model"
)

// family is what nodes must share to be compared: the machine and the processor.
func family(sets feature.Map) string {
	dmi, cpu := sets[firmware].Attributes(), sets[processor].Attributes()
	name := cmp.Or(strings.TrimSpace(dmi.Value("sys_vendor")+" "+dmi.Value("product_name")), "Unnamed machine")
	if cpu.Len() == 0 {
		return name
	}
	return fmt.Sprintf("%s, %s CPU family %s model %s", name, cpu.Value("vendor_id"), cpu.Value("family"), cpu.Value("id"))
}
