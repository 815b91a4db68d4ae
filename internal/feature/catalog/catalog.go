// Package catalog lists the features that Earmark itself provides, for checking rules and for the manual.
package catalog

import (
	"slices"
	"strings"

	"earmark.dev/earmark/internal/feature"
)

// Feature describes one built-in feature.
type Feature struct {
	Name  string
	Kinds feature.Kind
	// Elements are the known attribute names, of the feature or of each of its instances. A host may lack any of them.
	Elements []string
	// Open says that there are other elements too, whose names depend on the host or the user.
	Open bool
	// Extension says that NFD has no such feature.
	Extension   bool
	Description string
}

// HasElement reports whether the feature can have an element of that name.
func (f Feature) HasElement(name string) bool { return f.Open || slices.Contains(f.Elements, name) }

// Lookup finds a built-in feature by its exact name.
func Lookup(name string) (Feature, bool) {
	for _, f := range All() {
		if f.Name == name {
			return f, true
		}
	}
	return Feature{}, false
}

// IsBuiltin reports whether name is exactly that of a built-in feature.
func IsBuiltin(name string) bool {
	_, ok := Lookup(name)
	return ok
}

// All returns every built-in feature, in name order.
func All() []Feature {
	const flags, attributes, instances = feature.KindFlags, feature.KindAttributes, feature.KindInstances
	of := strings.Fields
	return []Feature{
		{Name: "cpu.coprocessor", Kinds: attributes, Elements: of("nx_gzip"),
			Description: "Accelerators of POWER processors"},
		{Name: "cpu.cpuid", Kinds: flags | attributes, Elements: of("AVX10_VERSION"), Open: true,
			Description: "Instruction set extensions as flags, such as AVX512F, X86_64_V3 or SVE2"},
		{Name: "cpu.cstate", Kinds: attributes, Elements: of("enabled"),
			Description: "Whether the intel_idle driver may use C-states"},
		{Name: "cpu.hypervisor", Kinds: attributes, Elements: of("name"), Extension: true,
			Description: "The hypervisor, or none, on every architecture"},
		{Name: "cpu.model", Kinds: attributes, Elements: of("family hypervisor id vendor_id"),
			Description: "The processor's maker and model"},
		{Name: "cpu.pstate", Kinds: attributes, Elements: of("scaling_governor status turbo"),
			Description: "Settings of the intel_pstate driver"},
		{Name: "cpu.rdt", Kinds: attributes, Elements: of("RDTCMT RDTL2CA RDTL3CA RDTL3CA_NUM_CLOSID RDTMBA RDTMBM RDTMON"),
			Description: "Cache and memory bandwidth monitoring and allocation"},
		{Name: "cpu.security", Kinds: attributes,
			Elements: of(`se.enabled sev.asids sev.enabled sev.encrypted_state_ids sev.es.enabled sev.snp.enabled
				sgx.enabled sgx.epc tdx.enabled tdx.protected tdx.total_keys`),
			Description: "Confidential computing: SGX, TDX, SEV and IBM Secure Execution"},
		{Name: "cpu.sst", Kinds: attributes, Elements: of("bf.enabled"),
			Description: "Intel Speed Select base frequency"},
		{Name: "cpu.topology", Kinds: attributes, Elements: of("cpu_atom cpu_core hardware_multithreading socket_count"),
			Description: "Sockets, threads and hybrid core types of the online CPUs"},
		{Name: "fake.attribute", Kinds: attributes, Open: true, Description: "Configured attributes, for testing"},
		{Name: "fake.flag", Kinds: flags, Open: true, Description: "Configured flags, for testing"},
		{Name: "fake.instance", Kinds: instances, Open: true, Description: "Configured instances, for testing"},
		{Name: "infiniband.port", Kinds: instances, Elements: of("device link_layer port rate_gbps state"), Extension: true,
			Description: "Ports of InfiniBand and other RDMA adapters"},
		{Name: "kernel.config", Kinds: attributes, Open: true,
			Description: "The kernel's build options, named without CONFIG_"},
		{Name: "kernel.enabledmodule", Kinds: flags, Open: true, Description: "Modules that are loaded or built in"},
		{Name: "kernel.kvm", Kinds: attributes, Elements: of("enabled"), Description: "Whether the KVM device exists"},
		{Name: "kernel.loadedmodule", Kinds: flags, Open: true, Description: "Modules that are loaded"},
		{Name: "kernel.selinux", Kinds: attributes, Elements: of("enabled"), Description: "Whether SELinux is enforcing"},
		{Name: "kernel.version", Kinds: attributes, Elements: of("full major minor revision"),
			Description: "The running kernel's release"},
		{Name: "local.feature", Kinds: attributes, Open: true, Description: "Features from the files in features.d"},
		{Name: "local.label", Kinds: attributes, Open: true, Description: "Labels from the files in features.d"},
		{Name: "memory.hugepages", Kinds: attributes, Elements: of("enabled"), Open: true,
			Description: "Huge pages reserved of each size, such as hugepages-2Mi"},
		{Name: "memory.numa", Kinds: attributes, Elements: of("is_numa node_count"), Description: "The number of NUMA nodes"},
		{Name: "memory.nv", Kinds: instances, Elements: of("devtype mode name"), Description: "NVDIMM devices"},
		{Name: "memory.swap", Kinds: attributes, Elements: of("enabled"), Description: "Whether swap is on"},
		{Name: "memory.total", Kinds: attributes, Elements: of("gib"), Extension: true,
			Description: "Usable memory, to the nearest GiB"},
		{Name: "network.device", Kinds: instances, Elements: of("mtu name operstate speed sriov_numvfs sriov_totalvfs"),
			Description: "Network interfaces that have a device"},
		{Name: "network.virtual", Kinds: instances, Elements: of("mtu name operstate speed"),
			Description: "Bridges, bonds, VLANs and other virtual interfaces, but not those of pods"},
		{Name: "node.annotation", Kinds: attributes, Open: true, Extension: true,
			Description: "The Node's annotations, except those that rules wrote"},
		{Name: "node.info", Kinds: attributes, Extension: true,
			Elements:    of("architecture containerRuntimeVersion kernelVersion kubeletVersion name operatingSystem osImage providerID"),
			Description: "The Node's name, provider ID and system information"},
		{Name: "node.label", Kinds: attributes, Open: true, Extension: true,
			Description: "The Node's labels, except those that rules wrote"},
		{Name: "numa.node", Kinds: instances, Elements: of("cpu_count cpus id memory_gib"), Extension: true,
			Description: "The CPUs and memory of each NUMA node"},
		{Name: "pci.device", Kinds: instances,
			Elements:    of("class device iommu/intel-iommu/version iommu_group/type sriov_totalvfs subsystem_device subsystem_vendor vendor"),
			Description: "PCI devices"},
		{Name: "pci.function", Kinds: instances, Extension: true,
			Elements:    of("address class current_link_width device driver max_link_width numa_node vendor"),
			Description: "PCI devices with their address, driver, NUMA node and link width"},
		{Name: "rule.matched", Kinds: attributes, Open: true, Description: "The labels and vars of earlier rules"},
		{Name: "storage.block", Kinds: instances, Elements: of("dax name nr_zones rotational zoned"),
			Description: "All block devices"},
		{Name: "storage.disk", Kinds: instances, Elements: of("kind name size_bytes size_gb"), Extension: true,
			Description: "Disks, without loop, RAM and other software devices"},
		{Name: "system.dmiid", Kinds: attributes,
			Elements: of(`bios_date bios_vendor bios_version board_asset_tag board_name board_vendor board_version
				chassis_asset_tag chassis_type chassis_vendor chassis_version product_family product_name product_sku
				product_version sys_vendor`),
			Description: "The firmware's description of the machine"},
		{Name: "system.name", Kinds: attributes, Elements: of("nodename"), Description: "The Node's name"},
		{Name: "system.osrelease", Kinds: attributes, Elements: of("ID VERSION_ID VERSION_ID.major VERSION_ID.minor"), Open: true,
			Description: "Every field of os-release"},
		{Name: "usb.device", Kinds: instances, Elements: of("class device serial vendor"), Description: "USB devices"},
	}
}

// Names returns the name of every built-in feature, in order.
func Names() []string {
	var names []string
	for _, f := range All() {
		names = append(names, f.Name)
	}
	return names
}
