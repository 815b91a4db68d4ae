package fleet

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"earmark.dev/earmark/internal/feature"
)

const (
	gpuModel = 0
	gpus     = 8

	// The agent publishes these flags, and by default gives them no label.
	plainFlags = "BMI1 BMI2 CLMUL CMOV CX16 ERMS F16C HTT LZCNT MMX MMXEXT NX POPCNT RDRAND RDSEED RDTSCP SSE SSE2 SSE3 SSE4 SSE42 SSSE3"
	baseFlags  = `ADX AESNI AVX AVX2 CMPXCHG8 FLUSH_L1D FMA3 FSRM FXSR FXSROPT IBPB LAHF MOVBE OSXSAVE SHA SPEC_CTRL_SSBD STIBP SYSCALL SYSEE
		VAES VPCLMULQDQ WBNOINVD X87 XGETBV1 XSAVE XSAVEC XSAVEOPT XSAVES X86_64_V2 X86_64_V3`
	avx512Flags = "AVX512BITALG AVX512BW AVX512CD AVX512DQ AVX512F AVX512IFMA AVX512VBMI AVX512VBMI2 AVX512VL AVX512VNNI AVX512VPOPCNTDQ GFNI X86_64_V4"
	intelFlags  = "IA32_ARCH_CAP MD_CLEAR PCONFIG TME VMX"
	amxFlags    = "AMXBF16 AMXINT8 AMXTILE AVX512BF16 AVX512FP16 AVXVNNI"
	amdFlags    = "CLZERO CPBOOST IBS IBRS INVLPGB MCAOVERFLOW RDPRU SEV SEV_ES SME SSE4A SUCCOR SVM SVMNP TOPEXT"
)

// model is what all machines of one make share.
type model struct {
	index    int
	features feature.Map
	labels   map[string]string
	modules  *feature.Set
}

func (m *model) intel() bool      { return m.index%3 != 2 }
func (m *model) sockets() int     { return 2 - m.index/8 }
func (m *model) infiniBand() bool { return m.index < 2 }
func (m *model) memoryGiB() int   { return 251 * (8 - m.index*3/4) }

func newModel(index int, random *rand.Rand) model {
	m := model{index: index, features: feature.Map{}, labels: map[string]string{}}
	m.addProcessor()
	m.addMemory()
	m.addPCI(random)
	m.addPeripherals()

	modules := []string{"overlay", "br_netfilter", "nvme", "kvm", "ice", "ip_vs", "wireguard"}
	if m.infiniBand() {
		modules = append(modules, "mlx5_core", "ib_uverbs", "rdma_ucm")
	}
	if index == gpuModel {
		modules = append(modules, "nvidia", "nvidia_uvm")
	}
	m.modules = feature.Flags(append(modules, madeUp(random, commonModules-len(modules), 2)...)...)
	m.features["system.dmiid"] = attributes("sys_vendor", "Example Systems", "product_name", fmt.Sprintf("R%d50", index),
		"product_family", "Rack", "bios_vendor", "Example Systems", "bios_version", "2.4."+strconv.Itoa(index), "bios_date", "03/14/2026",
		"board_name", fmt.Sprintf("0X%04d", index), "board_vendor", "Example Systems", "chassis_type", "23", "chassis_vendor", "Example Systems")
	return m
}

func (m *model) addProcessor() {
	flags, vendor, family := baseFlags+" "+amdFlags, "AMD", "25"
	if m.intel() {
		flags, vendor, family = baseFlags+" "+avx512Flags+" "+intelFlags, "Intel", "6"
		if m.index < 5 {
			flags += " " + amxFlags
		}
		m.features["cpu.cstate"] = attributes("enabled", "true")
		m.features["cpu.pstate"] = attributes("status", "active", "turbo", "true", "scaling_governor", "performance")
	}
	for flag := range strings.FieldsSeq(flags) {
		m.labels[Domain+"cpu-cpuid."+flag] = "true"
	}
	m.features["cpu.cpuid"] = feature.Flags(strings.Fields(flags + " " + plainFlags)...)
	m.features["cpu.model"] = attributes("vendor_id", vendor, "family", family, "id", strconv.Itoa(100+m.index))
	m.features["cpu.hypervisor"] = attributes("name", "none")
	m.features["cpu.topology"] = attributes("hardware_multithreading", "true", "socket_count", strconv.Itoa(m.sockets()))
	m.features["cpu.rdt"] = attributes("RDTCMT", "true", "RDTL3CA", "true", "RDTMBA", "true", "RDTMBM", "true", "RDTMON", "true")
	m.features["cpu.security"] = attributes()
	m.labels[Domain+"cpu-hardware_multithreading"] = "true"
	for _, name := range []string{"model", "cstate", "pstate"} {
		labelAll(m.labels, "cpu-"+name+".", m.features["cpu."+name])
	}
}

func (m *model) addMemory() {
	var zones []map[string]string
	for id := range m.sockets() {
		zones = append(zones, pairs("id", strconv.Itoa(id), "cpus", fmt.Sprintf("%d-%d", id*64, id*64+63), "cpu_count", "64", "memory_gib", strconv.Itoa(m.memoryGiB()/m.sockets())))
	}
	m.features["numa.node"] = feature.Instances(zones...)
	m.features["memory.total"] = attributes("gib", strconv.Itoa(m.memoryGiB()))
	m.features["memory.numa"] = attributes("is_numa", strconv.FormatBool(len(zones) > 1), "node_count", strconv.Itoa(len(zones)))
	m.features["memory.swap"] = attributes("enabled", "false")
	m.features["memory.hugepages"] = attributes("enabled", strconv.FormatBool(m.index%2 == 1), "hugepages-2Mi", strconv.Itoa(m.index%2*1024), "hugepages-1Gi", "0")
	m.features["memory.nv"] = feature.Instances()
	if len(zones) > 1 {
		m.labels[Domain+"memory-numa"] = "true"
	}
}

// card is a PCI function. Lanes are empty for one that is part of the chipset.
type card struct{ class, vendor, device, driver, lanes string }

func (m *model) addPCI(random *rand.Rand) {
	cards := []card{{"0300", "1a03", "2000", "ast", "1"}}
	cards = append(cards, slices.Repeat([]card{{"0200", "8086", "159b", "ice", "8"}}, 2)...)
	cards = append(cards, slices.Repeat([]card{{"0108", "144d", "a80a", "nvme", "4"}}, m.disks())...)
	if m.infiniBand() {
		cards = append(cards, slices.Repeat([]card{{"0207", "15b3", "1021", "mlx5_core", "16"}}, 4)...)
	}
	if m.index == gpuModel {
		cards = append(cards, slices.Repeat([]card{{"0302", "10de", "2330", "nvidia", "16"}}, gpus)...)
	}
	if m.index == 3 {
		cards = append(cards, card{"0b40", "8086", "4940", "4xxx", "16"})
	}
	chipset := map[bool]string{true: "8086", false: "1022"}[m.intel()]
	for total := 112 + m.index*8/(modelCount-1); len(cards) < total; {
		cards = append(cards, card{class: []string{"0880", "0600", "0604", "1101"}[random.IntN(4)], vendor: chipset, device: fmt.Sprintf("%04x", 0x3200+random.IntN(256))})
	}

	var devices, functions []map[string]string
	for n, c := range cards {
		device := pairs("class", c.class, "vendor", c.vendor, "device", c.device, "subsystem_vendor", c.vendor, "subsystem_device", fmt.Sprintf("%04x", m.index))
		function := pairs("address", fmt.Sprintf("0000:%02x:00.0", n), "class", c.class, "vendor", c.vendor, "device", c.device, "driver", c.driver, "numa_node", strconv.Itoa(n%m.sockets()))
		if c.lanes != "" {
			function["max_link_width"], function["current_link_width"] = c.lanes, c.lanes
		}
		if strings.HasPrefix(c.class, "02") {
			device["sriov_totalvfs"] = "64"
		}
		if strings.HasPrefix(c.class, "03") || c.class == "0b40" {
			m.labels[Domain+"pci-"+c.class+"_"+c.vendor+".present"] = "true"
		}
		devices, functions = append(devices, device), append(functions, function)
	}
	m.features["pci.device"], m.features["pci.function"] = feature.Instances(devices...), feature.Instances(functions...)
}

func (m *model) disks() int { return 2 + m.index%4*2 }

func (m *model) addPeripherals() {
	var blocks, disks, links, ports []map[string]string
	for n := range m.disks() {
		name := fmt.Sprintf("nvme%dn1", n)
		blocks = append(blocks, pairs("name", name, "dax", "0", "nr_zones", "0", "rotational", "0", "zoned", "none"))
		disks = append(disks, pairs("name", name, "kind", "nvme", "size_bytes", "1920383410176", "size_gb", "1920"))
	}
	for n := range 2 {
		links = append(links, pairs("name", "eth"+strconv.Itoa(n), "mtu", "9000", "operstate", "up",
			"speed", strconv.Itoa(25000*(1+m.index%2*3)), "sriov_numvfs", "0", "sriov_totalvfs", "64"))
	}
	if m.infiniBand() {
		for n := range 4 {
			ports = append(ports, pairs("device", "mlx5_"+strconv.Itoa(n), "port", "1", "state", "ACTIVE", "rate_gbps", "400", "link_layer", "InfiniBand"))
		}
	}
	m.features["storage.block"], m.features["storage.disk"] = feature.Instances(blocks...), feature.Instances(disks...)
	m.features["network.device"], m.features["infiniband.port"] = feature.Instances(links...), feature.Instances(ports...)
	m.features["network.virtual"] = feature.Instances(pairs("name", "bond0", "mtu", "9000", "operstate", "up"), pairs("name", "lo", "mtu", "65536", "operstate", "unknown"))
	m.features["usb.device"] = feature.Instances(pairs("class", "09", "vendor", "1d6b", "device", "0002"), pairs("class", "03", "vendor", "046b", "device", "ff10"))
	m.features["local.label"], m.features["local.feature"] = attributes(), attributes()
	m.labels[Domain+"storage-nonrotationaldisk"], m.labels[Domain+"network-sriov.capable"] = "true", "true"
}
