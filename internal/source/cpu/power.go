package cpu

import (
	"slices"
	"strconv"
	"strings"
	"syscall"

	"earmark.dev/earmark/internal/source/hostfs"
)

// inactivePolicy is the answer of every file of a cpufreq policy whose CPUs are all offline.
const inactivePolicy = syscall.EBUSY

func (p Processor) cstate(host hostfs.Dir) map[string]string {
	if p.Arch != "amd64" || host.Value(systemCPU+"cpuidle/current_driver") != "intel_idle" {
		return nil
	}
	deepest, ok := host.Int("sys/module/intel_idle/parameters/max_cstate")
	if !ok {
		return nil
	}
	return map[string]string{"enabled": strconv.FormatBool(deepest > 0)}
}

func (p Processor) pstate(host hostfs.Dir) map[string]string {
	if p.Arch != "amd64" {
		return nil
	}
	status, ok := host.Text(systemCPU + "intel_pstate/status")
	if !ok || status == "off" {
		return nil
	}
	attributes := map[string]string{"status": status}
	if noTurbo, ok := host.Text(systemCPU + "intel_pstate/no_turbo"); ok {
		attributes["turbo"] = strconv.FormatBool(strings.HasPrefix(noTurbo, "0"))
	}
	if status != "active" {
		return attributes
	}
	governors, _ := hostfs.Scan(host, systemCPU+"cpufreq", func(name string, policy hostfs.Dir) []string {
		if !strings.HasPrefix(name, "policy") || policy.Value("affected_cpus", inactivePolicy) == "" {
			return nil
		}
		return strings.Fields(policy.Value("scaling_governor", inactivePolicy))
	})
	if governors = slices.Compact(governors); len(governors) == 1 {
		attributes["scaling_governor"] = governors[0]
	}
	return attributes
}

// sst looks for a core whose base frequency is above the processor's nominal one.
func (p Processor) sst(host hostfs.Dir) map[string]string {
	nominalMHz := int64(p.Leaves[Leaf{leafFrequency, 0}].EAX)
	if nominalMHz == 0 {
		return nil
	}
	faster, _ := hostfs.ScanSystem(host, "cpu", func(id int, cpu hostfs.Dir) []int {
		if kHz, _ := cpu.Int("cpufreq/base_frequency", inactivePolicy); kHz/1000 > nominalMHz {
			return []int{id}
		}
		return nil
	})
	return whereTrue(map[string]bool{"bf.enabled": len(faster) > 0})
}
