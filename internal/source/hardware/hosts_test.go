package hardware_test

import (
	"bytes"
	"compress/gzip"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"earmark.dev/earmark/internal/source/cpu"
	"earmark.dev/earmark/internal/source/hosttest"
)

const (
	systemCPU = "sys/devices/system/cpu"
	dmiDir    = "sys/devices/virtual/dmi/id"
)

// machine is a fixture host with its processor.
type machine struct {
	*hosttest.Host
	processor cpu.Processor
}

func machines() map[string]func(*testing.T) machine {
	return map[string]func(*testing.T) machine{
		"intel-server": intelServer, "amd-sev-smt-off": amdServer, "tdx-guest": tdxGuest, "usb-desktop": usbDesktop,
		"arm64-guest": arm64Guest, "arm-board": armBoard, "ppc64le": powerPartition, "s390x": mainframeGuest,
	}
}

func x86(vendor cpuid.Vendor, family, model int, flags ...cpuid.FeatureID) cpu.Processor {
	info := cpuid.CPUInfo{VendorID: vendor, Family: family, Model: model}
	// The first level of the x86-64 psABI.
	info.Enable(cpuid.CMOV, cpuid.CMPXCHG8, cpuid.X87, cpuid.FXSR, cpuid.MMX, cpuid.SYSCALL, cpuid.SSE, cpuid.SSE2)
	info.Enable(flags...)
	return cpu.Processor{Arch: "amd64", Info: info}
}

func sriovCard() hosttest.PCI {
	return hosttest.PCI{Address: "0000:31:00.0", Class: "0200", Vendor: "8086", Device: "1592", Driver: "ice", LinkWidth: 16, TotalVFs: 128}
}

func intelServer(t *testing.T) machine {
	h := hosttest.New(t)
	h.AddGPUs(2)
	h.SetLinkWidth(hosttest.GPU(1).Address, 8)
	h.AddPCI(sriovCard())
	h.AddVFs(sriovCard(), 2)
	h.AddInterface(hosttest.Interface{Name: "eth1", PCI: sriovCard().Address, Speed: 100000})
	h.AddPCI(hosttest.PCI{Address: "0000:6b:00.0", Class: "0b40", Vendor: "8086", Device: "4940", TotalVFs: 16})
	h.Symlink("../../../kernel/iommu_groups/7", hosttest.PCIDir("0000:6b:00.0")+"/iommu_group")
	h.Symlink("../../virtual/iommu/dmar0", hosttest.PCIDir("0000:6b:00.0")+"/iommu")
	h.AddInfiniBand("mlx5_0", 2)
	h.SetPortActive("mlx5_0", 2, false)
	h.AddInterface(hosttest.Interface{Name: "bond0", DevType: "bond", Speed: 50000})
	h.AddDisk(hosttest.Disk{Name: "sda", Bytes: 16_000_900_661_248, Rotational: true})
	h.AddDisk(hosttest.Disk{Name: "sdb", Bytes: 480_103_981_056})
	h.AddDisk(hosttest.Disk{Name: "loop0", Bytes: 1 << 20})
	h.AddDisk(hosttest.Disk{Name: "nvme0c0n1", Bytes: 1_920_383_410_176})
	h.WriteAll(systemCPU, hosttest.Files{
		"cpuidle/current_driver": "intel_idle", "intel_pstate/status": "active", "intel_pstate/no_turbo": "0",
		"cpufreq/policy0/affected_cpus": "0", "cpufreq/policy0/scaling_governor": "performance",
		"cpufreq/policy1/affected_cpus": "", "cpufreq/policy1/scaling_governor": "powersave",
		"cpu0/cpufreq/base_frequency": "1900000", "cpu1/cpufreq/base_frequency": "2700000",
	})
	h.WriteAll("", hosttest.Files{
		"sys/class/net/bonding_masters":                            "bond0",
		"sys/devices/virtual/block/nvme0c0n1/hidden":               "1",
		"sys/kernel/iommu_groups/7/type":                           "DMA-FQ",
		"sys/devices/virtual/iommu/dmar0/intel-iommu/version":      "6:0",
		"sys/module/intel_idle/parameters/max_cstate":              "9",
		"sys/module/kvm_intel/parameters/tdx":                      "Y",
		"sys/fs/cgroup/misc.capacity":                              "tdx 63",
		"sys/fs/resctrl/info/L3/num_closids":                       "15",
		"sys/fs/selinux/enforce":                                   "1",
		"sys/devices/virtual/misc/kvm/dev":                         "10:232",
		"sys/kernel/mm/hugepages/hugepages-1048576kB/nr_hugepages": "16",
		"sys/bus/nd/devices/dax0.0/devtype":                        "nd_dax",
		"sys/bus/nd/devices/dax0.0/mode":                           "pmem",
		"sys/bus/nd/devices/region0/devtype":                       "nd_pmem",
	})
	p := x86(cpuid.Intel, 6, 173, cpuid.SGX, cpuid.AVX512F, cpuid.AVX10,
		cpuid.CX16, cpuid.LAHF, cpuid.POPCNT, cpuid.SSE3, cpuid.SSE4, cpuid.SSE42, cpuid.SSSE3)
	p.Info.AVX10Level = 1
	p.Info.SGX.EPCSections = []cpuid.SGXEPCSection{{EPCSize: 4 << 30}, {EPCSize: 4 << 30}}
	p.Leaves = map[cpu.Leaf]cpu.Registers{
		{EAX: 0x7}: {EBX: 1<<12 | 1<<15}, {EAX: 0xf}: {EDX: 0b10}, {EAX: 0xf, ECX: 1}: {EDX: 0b111},
		{EAX: 0x10}: {EBX: 0b1010}, {EAX: 0x16}: {EAX: 2100},
	}
	return machine{h, p}
}

// amdServer had its second threads taken offline at run time, and uses cgroup v1.
func amdServer(t *testing.T) machine {
	h := hosttest.Empty(t)
	for id, siblings := range []string{"0", "1", "", ""} {
		h.AddCPU(id, id%2, siblings)
		if siblings == "" {
			h.Remove(hosttest.CPUDir(id) + "/topology")
		}
	}
	h.WriteAll("sys/module/kvm_amd/parameters", hosttest.Files{"sev": "1", "sev_es": "Y", "sev_snp": "Y"})
	h.Write("sys/fs/cgroup/misc/misc.capacity", "sev_es 99\nsev 907")
	h.Write("proc/swaps", "Filename Type Size Used Priority\n/swap.img file 8388604 0 -2")
	return machine{h, x86(cpuid.AMD, 25, 17, cpuid.SEV, cpuid.SEV_ES, cpuid.SEV_SNP)}
}

func tdxGuest(t *testing.T) machine {
	h := hosttest.Empty(t)
	h.AddDisk(hosttest.Disk{Name: "vda", Bytes: 100 << 30, Rotational: true})
	h.Write("sys/module/kvm_intel/parameters/tdx", "N")
	h.Write("sys/fs/cgroup/misc.capacity", "tdx 0")
	h.Write("proc/sys/kernel/osrelease", "5.15.153.1-microsoft-standard")
	h.WriteBytes("proc/config.gz", gzipped(t, "CONFIG_PREEMPT=y\nCONFIG_NO_HZ_FULL=m\nCONFIG_LOCALVERSION=\"-microsoft-standard\"\n"))
	p := x86(cpuid.Intel, 6, 143, cpuid.HYPERVISOR, cpuid.TDX_GUEST)
	p.Info.HypervisorVendorID = cpuid.MSVM
	return machine{h, p}
}

func usbDesktop(t *testing.T) machine {
	h := hosttest.Empty(t)
	h.AddCPU(0, 0, "0,8")
	h.Mkdir("sys/devices/cpu_atom")
	h.Mkdir("sys/devices/cpu_core")
	h.WriteAll(systemCPU, hosttest.Files{"intel_pstate/status": "passive", "intel_pstate/no_turbo": "1", "cpuidle/current_driver": "acpi_idle"})
	h.AddUSB(hosttest.USB{Port: "1-1", Vendor: "1a6e", Device: "089a", InterfaceClasses: []string{"fe"}})
	h.AddUSB(hosttest.USB{Port: "1-2", Vendor: "046d", Device: "0825", Class: "ef", Serial: "C270A1", InterfaceClasses: []string{"0e", "01"}})
	h.AddUSB(hosttest.USB{Port: "1-3", Vendor: "0764", Device: "0501", Serial: "UPS0001", InterfaceClasses: []string{"03", "03"}})
	p := x86(cpuid.Intel, 6, 151)
	p.Leaves = map[cpu.Leaf]cpu.Registers{{EAX: 0x7}: {EBX: 1 << 15}, {EAX: 0x10}: {EBX: 0b100}}
	return machine{h, p}
}

func arm64Guest(t *testing.T) machine {
	h := hosttest.Empty(t)
	h.AddCPU(0, 36, "0")
	h.Write(hosttest.CPUDir(0)+"/regs/identification/midr_el1", "0x00000000411fd401")
	h.WriteAll(dmiDir, hosttest.Files{"sys_vendor": "Amazon EC2", "product_name": "c7g.large", "product_sku": ""})
	// The bits of arch/arm64/include/uapi/asm/hwcap.h: FP ASIMD ATOMICS SVE PACG, and SVE2 BF16 SVE_EBF16.
	return machine{h, cpu.Processor{Arch: "arm64", HWCAP: 1<<0 | 1<<1 | 1<<8 | 1<<22 | 1<<31, HWCAP2: 1<<1 | 1<<14 | 1<<33 | 1<<60}}
}

func armBoard(t *testing.T) machine {
	h := hosttest.Empty(t)
	h.Remove("sys/bus/pci")
	h.Write("proc/sys/kernel/osrelease", "6.6.20+rpt-rpi-v7")
	h.Write("proc/meminfo", "MemTotal:         437156 kB")
	// HALF THUMB NEON VFPv4 EVTSTRM, and CRC32.
	return machine{h, cpu.Processor{Arch: "arm", HWCAP: 1<<1 | 1<<2 | 1<<12 | 1<<16 | 1<<21, HWCAP2: 1 << 4}}
}

func powerPartition(t *testing.T) machine {
	h := hosttest.Empty(t)
	h.Mkdir("sys/devices/vio/ibm,compression-v1/nx_gzip_caps")
	h.Write("sys/firmware/devicetree/base/ibm,partition-name", "lpar1")
	h.Write("sys/kernel/mm/hugepages/hugepages-16777216kB/nr_hugepages", "0")
	// The masks of arch/powerpc/include/uapi/asm/cputable.h: 64 ALTIVEC VSX TRUE_LE and an unused one, and ARCH_2_07 ARCH_3_1 MMA.
	return machine{h, cpu.Processor{Arch: "ppc64le", HWCAP: 0x40000000 | 0x10000000 | 0x80 | 0x2 | 0x4, HWCAP2: 0x80000000 | 0x40000 | 0x20000}}
}

func mainframeGuest(t *testing.T) machine {
	h := hosttest.Empty(t)
	h.Write("proc/cpuinfo", `vendor_id       : IBM/S390
# processors    : 2
processor 0: version = FF,  identification = 0133E8,  machine = 8561
processor 1: version = FF,  identification = 1133E8,  machine = 8561`)
	h.Write("proc/sysinfo", "Manufacturer:         IBM\nVM00 Control Program: z/VM    7.2.0\nVM01 Control Program: KVM/Linux")
	h.Write("sys/firmware/uv/prot_virt_host", "1")
	// ZARCH VX NNPA SIE.
	return machine{h, cpu.Processor{Arch: "s390x", HWCAP: 1<<1 | 1<<11 | 1<<20 | 1<<22}}
}

func gzipped(t *testing.T, text string) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write([]byte(text)); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}
