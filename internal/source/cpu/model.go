package cpu

import (
	"cmp"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"earmark.dev/earmark/internal/source/hostfs"
)

const noHypervisor = "none"

var (
	unsafeRun          = regexp.MustCompile(`[^-A-Za-z0-9_.]+`)
	s390Vendor         = regexp.MustCompile(`(?m)^vendor_id[ \t]*:(.*)$`)
	s390Identification = regexp.MustCompile(`\bidentification[ \t]*[=:][ \t]*(\w+)`)
	s390Machine        = regexp.MustCompile(`\bmachine[ \t]*[=:][ \t]*(\w+)`)
	s390ControlProgram = regexp.MustCompile(`Control Program:(.*)`)
)

func sanitize(text string) string { return unsafeRun.ReplaceAllString(strings.TrimSpace(text), "_") }

func (p Processor) model(host hostfs.Dir) map[string]string {
	info := p.Info
	if p.Arch == "arm64" {
		// The register differs between big and little cores, so ask for one core's, not for whichever runs us.
		text := host.Value(systemCPU + "cpu0/regs/identification/midr_el1")
		if midr, err := strconv.ParseUint(text, 0, 64); err == nil {
			info.VendorID, info.Family, info.Model = armImplementer(byte(midr>>24)), int(midr>>16&0xff), int(midr&0xffff)
		}
	}
	attributes := map[string]string{
		"vendor_id": info.VendorID.String(),
		"family":    strconv.Itoa(info.Family),
		"id":        strconv.Itoa(info.Model),
	}
	if p.Arch != "s390x" {
		attributes["hypervisor"] = p.cpuidHypervisor()
		return attributes
	}
	maps.Copy(attributes, parseS390CPUInfo(host.Required("proc/cpuinfo")))
	if sysinfo, ok := host.Text("proc/sysinfo"); ok {
		attributes["hypervisor"] = parseS390Hypervisor(sysinfo)
	}
	return attributes
}

func armImplementer(code byte) cpuid.Vendor {
	return map[byte]cpuid.Vendor{
		0x41: cpuid.ARM, 0x42: cpuid.Broadcom, 0x43: cpuid.Cavium, 0x44: cpuid.DEC, 0x46: cpuid.Fujitsu,
		0x49: cpuid.Infineon, 0x4d: cpuid.Motorola, 0x4e: cpuid.NVIDIA, 0x50: cpuid.AMCC, 0x51: cpuid.Qualcomm,
		0x56: cpuid.Marvell, 0x69: cpuid.Intel, 0xc0: cpuid.Ampere,
	}[code]
}

func parseS390CPUInfo(text string) map[string]string {
	attributes := map[string]string{}
	if m := s390Vendor.FindStringSubmatch(text); m != nil {
		attributes["vendor_id"] = sanitize(m[1])
	}
	if m := s390Identification.FindStringSubmatch(text); m != nil {
		attributes["family"] = m[1]
	}
	for _, m := range s390Machine.FindAllStringSubmatch(text, -1) {
		attributes["id"] = m[1]
	}
	return attributes
}

func parseS390Hypervisor(sysinfo string) string {
	if m := s390ControlProgram.FindStringSubmatch(sysinfo); m != nil {
		return cmp.Or(sanitize(m[1]), noHypervisor)
	}
	return noHypervisor
}

func (p Processor) cpuidHypervisor() string {
	switch {
	case !p.Info.Has(cpuid.HYPERVISOR):
		return noHypervisor
	case p.Info.HypervisorVendorID != cpuid.VendorUnknown:
		return strings.ToLower(p.Info.HypervisorVendorID.String())
	}
	return cmp.Or(sanitize(p.Info.HypervisorVendorString), "unknown")
}

func (p Processor) hypervisor(host hostfs.Dir) map[string]string {
	switch p.Arch {
	case "amd64":
		return map[string]string{"name": p.cpuidHypervisor()}
	case "s390x":
		return map[string]string{"name": parseS390Hypervisor(host.Required("proc/sysinfo"))}
	}
	return map[string]string{"name": firmwareHypervisor(host)}
}

// firmwareHypervisor serves the processors that do not tell, with the names that CPUID would give.
func firmwareHypervisor(host hostfs.Dir) string {
	const tree, dmi = "sys/firmware/devicetree/base/", "sys/devices/virtual/dmi/id/"
	machine := host.Value(dmi+"sys_vendor") + " " + host.Value(dmi+"product_name")
	hints := host.Value("sys/hypervisor/type") + " " + host.Value(tree+"hypervisor/compatible") + " " +
		host.Value(tree+"compatible") + " " + machine
	if strings.Contains(machine, "metal") {
		return noHypervisor
	}
	for _, known := range []struct{ hint, name string }{
		{"linux,kvm", "kvm"}, {"KVM", "kvm"}, {"Amazon EC2", "kvm"}, {"Google Compute Engine", "kvm"},
		{"OpenStack", "kvm"}, {"KubeVirt", "kvm"}, {"Cloud Hypervisor", "kvm"}, {"Alibaba Cloud ECS", "kvm"},
		{"xen", "xenhvm"}, {"VMware", "vmware"}, {"Microsoft Corporation Virtual Machine", "msvm"},
		{"Apple Virtualization", "apple"}, {"Parallels", "parallels"},
		{"QEMU", "qemu"}, {"qemu,pseries", "qemu"}, {"linux,dummy-virt", "qemu"},
	} {
		if strings.Contains(hints, known.hint) {
			return known.name
		}
	}
	if host.Exists(tree + "ibm,partition-name") {
		return "powervm"
	}
	return noHypervisor
}
