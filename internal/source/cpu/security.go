package cpu

import (
	"strconv"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"earmark.dev/earmark/internal/source/hostfs"
)

func (p Processor) security(host hostfs.Dir) map[string]string {
	switch p.Arch {
	case "amd64":
		return p.x86Security(host)
	case "s390x":
		return whereTrue(map[string]bool{"se.enabled": host.Value("sys/firmware/uv/prot_virt_host") == "1"})
	}
	return nil
}

func (p Processor) x86Security(host hostfs.Dir) map[string]string {
	on := func(module, parameter string) bool {
		value := host.Value("sys/module/" + module + "/parameters/" + parameter)
		return strings.HasPrefix(value, "Y") || strings.HasPrefix(value, "1")
	}
	var epc uint64
	for _, section := range p.Info.SGX.EPCSections {
		epc += section.EPCSize
	}
	attributes := whereTrue(map[string]bool{
		"sgx.enabled":     epc > 0,
		"tdx.enabled":     on("kvm_intel", "tdx"),
		"tdx.protected":   p.Info.Has(cpuid.TDX_GUEST),
		"sev.enabled":     on("kvm_amd", "sev"),
		"sev.es.enabled":  on("kvm_amd", "sev_es"),
		"sev.snp.enabled": on("kvm_amd", "sev_snp"),
	})
	if epc > 0 {
		attributes["sgx.epc"] = strconv.FormatUint(epc, 10)
	}
	for _, count := range []struct{ when, name, resource string }{
		{"tdx.enabled", "tdx.total_keys", "tdx"},
		{"sev.enabled", "sev.asids", "sev"},
		{"sev.es.enabled", "sev.encrypted_state_ids", "sev_es"},
	} {
		if attributes[count.when] == "" {
			continue
		}
		if n, ok := parseCapacity(miscCapacity(host))[count.resource]; ok {
			attributes[count.name] = n
		}
	}
	return attributes
}

// miscCapacity reads the misc controller of cgroup v2, or else of v1.
func miscCapacity(host hostfs.Dir) string {
	if text, ok := host.Text("sys/fs/cgroup/misc.capacity"); ok {
		return text
	}
	return host.Value("sys/fs/cgroup/misc/misc.capacity")
}

func parseCapacity(text string) map[string]string {
	capacity := map[string]string{}
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) == 2 {
			capacity[fields[0]] = fields[1]
		}
	}
	return capacity
}
