package cpu

import (
	"strings"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"earmark.dev/earmark/internal/source/hostfs"
	"earmark.dev/earmark/internal/source/hosttest"
)

func TestUnknownHypervisorsKeepTheirName(t *testing.T) {
	for raw, want := range map[string]string{" lrpepyh  vr": "lrpepyh_vr", "": "unknown"} {
		p := Processor{Info: cpuid.CPUInfo{HypervisorVendorString: raw}}
		p.Info.Enable(cpuid.HYPERVISOR)
		if got := p.cpuidHypervisor(); got != want {
			t.Errorf("%q: got %q, want %q", raw, got, want)
		}
	}
}

func TestFirmwareNamesTheHypervisor(t *testing.T) {
	const tree, dmi = "sys/firmware/devicetree/base/", "sys/devices/virtual/dmi/id/"
	for _, c := range []struct {
		files hosttest.Files
		want  string
	}{
		{hosttest.Files{dmi + "sys_vendor": "Amazon EC2", dmi + "product_name": "c7g.metal"}, "none"},
		{hosttest.Files{dmi + "sys_vendor": "Microsoft Corporation", dmi + "product_name": "Surface Pro X"}, "none"},
		{hosttest.Files{dmi + "sys_vendor": "Microsoft Corporation", dmi + "product_name": "Virtual Machine"}, "msvm"},
		{hosttest.Files{dmi + "sys_vendor": "QEMU", dmi + "product_name": "KVM Virtual Machine"}, "kvm"},
		{hosttest.Files{tree + "hypervisor/compatible": "linux,kvm\x00", tree + "ibm,partition-name": "guest"}, "kvm"},
		{hosttest.Files{"sys/hypervisor/type": "xen"}, "xenhvm"},
	} {
		h := hosttest.Empty(t)
		h.WriteAll("", c.files)
		if got := firmwareHypervisor(hostfs.Root(h.Root).Dir()); got != c.want {
			t.Errorf("%q: got %q, want %q", c.files, got, c.want)
		}
	}
}

func FuzzParseS390(f *testing.F) {
	f.Add("vendor_id : IBM/S390\nprocessor 0: identification = 0133E8, machine = 8561\nVM00 Control Program: z/VM 7.2.0")
	f.Fuzz(func(t *testing.T, text string) {
		values := parseS390CPUInfo(text)
		values["hypervisor"] = parseS390Hypervisor(text)
		for name, value := range values {
			if unsafeRun.MatchString(value) {
				t.Errorf("%s is %q", name, value)
			}
		}
	})
}

func FuzzParseCapacity(f *testing.F) {
	f.Add("sev_es 99\nsev 907\n")
	f.Fuzz(func(t *testing.T, text string) {
		for resource, count := range parseCapacity(text) {
			if len(strings.Fields(resource+" "+count)) != 2 || !strings.Contains(text, resource) {
				t.Errorf("%q has %q", resource, count)
			}
		}
	})
}
