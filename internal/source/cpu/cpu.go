// Package cpu discovers the processor: its flags, model, power settings, topology and security features.
package cpu

import (
	"strconv"
	"strings"
	"syscall"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hostfs"
)

const (
	cpuidLabel = "cpu-cpuid."
	systemCPU  = "sys/devices/system/cpu/"
)

// Config is sources.cpu.
type Config struct {
	CPUID CPUIDConfig `json:"cpuid"`
}

// CPUIDConfig chooses the flags that become labels. Rules see them all.
type CPUIDConfig struct {
	AttributeBlacklist []string `json:"attributeBlacklist"`
	// AttributeWhitelist, unless empty, is used instead of the blacklist.
	AttributeWhitelist []string `json:"attributeWhitelist,omitempty"`
}

// DefaultConfig leaves out the flags that nearly every processor has.
func DefaultConfig() Config {
	return Config{CPUID: CPUIDConfig{AttributeBlacklist: strings.Fields(`AVX10 BMI1 BMI2 CLMUL CMOV CX16 ERMS F16C HTT
		LZCNT MMX MMXEXT NX POPCNT RDRAND RDSEED RDTSCP SGX SGXLC SSE SSE2 SSE3 SSE4 SSE42 SSSE3 TDX_GUEST`)}}
}

// New returns the cpu source.
func New(root hostfs.Root, p Processor, cfg Config) source.Source {
	attributes := func(name string, read func(hostfs.Dir) map[string]string, refresh source.Refresh, subsystems ...string) source.Single {
		return source.Single{Name: name, Refresh: refresh, Subsystems: subsystems,
			Read: root.Reader(func(host hostfs.Dir) *feature.Set { return feature.Attributes(read(host)) })}
	}
	return source.Of("cpu",
		attributes("cpu.coprocessor", p.coprocessor, source.Poll, "vio").LabelAttributes("cpu-coprocessor."),
		source.Single{
			Name: "cpu.cpuid", Refresh: source.Once, Labels: cfg.CPUID.labels, LabelPrefixes: []string{cpuidLabel},
			Read: func() (*feature.Set, error) { return p.cpuid(), nil },
		},
		attributes("cpu.cstate", p.cstate, source.Poll).LabelAttributes("cpu-cstate."),
		attributes("cpu.hypervisor", p.hypervisor, source.Once),
		attributes("cpu.model", p.model, source.Once).LabelAttributes("cpu-model."),
		attributes("cpu.pstate", p.pstate, source.Poll, "cpu").LabelAttributes("cpu-pstate."),
		attributes("cpu.rdt", p.rdt, source.Poll),
		attributes("cpu.security", p.security, source.Poll, "module").LabelAttributes("cpu-security.",
			"se.enabled", "sev.enabled", "sev.es.enabled", "sev.snp.enabled", "sgx.enabled", "tdx.enabled", "tdx.protected"),
		attributes("cpu.sst", p.sst, source.Poll, "cpu").LabelAttributes("cpu-power.sst_"),
		attributes("cpu.topology", topology, source.Poll, "cpu").LabelAttributes("cpu-",
			"cpu_atom", "cpu_core", "hardware_multithreading"),
	)
}

// whereTrue returns the names whose condition holds, each with the value "true".
func whereTrue(conditions map[string]bool) map[string]string {
	attributes := map[string]string{}
	for name, holds := range conditions {
		if holds {
			attributes[name] = "true"
		}
	}
	return attributes
}

func (p Processor) coprocessor(host hostfs.Dir) map[string]string {
	return whereTrue(map[string]bool{
		"nx_gzip": p.Arch == "ppc64le" && host.Exists("sys/devices/vio/ibm,compression-v1/nx_gzip_caps"),
	})
}

func topology(host hostfs.Dir) map[string]string {
	type thread struct{ socket, siblings string }
	threads, _ := hostfs.ScanSystem(host, "cpu", func(_ int, cpu hostfs.Dir) []thread {
		// An offline CPU has no topology, and one on its way there answers ENODEV.
		socket, hasSocket := cpu.Text("topology/physical_package_id", syscall.ENODEV)
		siblings, hasSiblings := cpu.Text("topology/thread_siblings_list", syscall.ENODEV)
		if !hasSocket || !hasSiblings {
			return nil
		}
		return []thread{{socket, siblings}}
	})
	if len(threads) == 0 {
		return nil
	}
	sockets, multithreading := map[string]bool{}, false
	for _, t := range threads {
		sockets[t.socket] = true
		multithreading = multithreading || strings.ContainsAny(t.siblings, ",-")
	}
	attributes := whereTrue(map[string]bool{
		"cpu_atom": host.Exists("sys/devices/cpu_atom"),
		"cpu_core": host.Exists("sys/devices/cpu_core"),
	})
	attributes["hardware_multithreading"] = strconv.FormatBool(multithreading)
	attributes["socket_count"] = strconv.Itoa(len(sockets))
	return attributes
}

func (p Processor) rdt(host hostfs.Dir) map[string]string {
	if p.Arch != "amd64" {
		return nil
	}
	bit := func(register uint32, n int) bool { return register>>n&1 == 1 }
	extended := p.Leaves[Leaf{leafExtendedFeatures, 0}].EBX
	monitors := bit(extended, 12) && bit(p.Leaves[Leaf{leafRDTMonitoring, 0}].EDX, 1)
	events := p.Leaves[Leaf{leafRDTMonitoring, 1}].EDX
	allocates, resources := bit(extended, 15), p.Leaves[Leaf{leafRDTAllocation, 0}].EBX

	attributes := whereTrue(map[string]bool{
		"RDTMON":  monitors,
		"RDTCMT":  monitors && bit(events, 0),
		"RDTMBM":  monitors && bit(events, 1) && bit(events, 2),
		"RDTL3CA": allocates && bit(resources, 1),
		"RDTL2CA": allocates && bit(resources, 2),
		"RDTMBA":  allocates && bit(resources, 3),
	})
	if attributes["RDTL3CA"] != "" {
		// The default group takes one class.
		if classes, ok := host.Int("sys/fs/resctrl/info/L3/num_closids"); ok {
			attributes["RDTL3CA_NUM_CLOSID"] = strconv.FormatInt(classes-1, 10)
		}
	}
	return attributes
}
