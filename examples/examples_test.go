// Package examples_test checks that each example is valid, and does what its comment says.
package examples_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/rule/cel"
	"earmark.dev/earmark/internal/validate"
)

type m = map[string]string

func one(name string, values m) feature.Map { return feature.Map{name: feature.Attributes(values)} }

func cases() map[string]map[string]feature.Map {
	pci := func(devices ...string) *feature.Set {
		var all []m
		for _, d := range devices {
			all = append(all, m{"vendor": d[:4], "class": d[5:]})
		}
		return feature.Instances(all...)
	}
	two := feature.Attributes(m{"example.com/expected-gpus": "2", "example.com/fabric": "infiniband"})
	link := func(class, lanes string) m {
		return m{"class": class, "address": "0000:3b:00.0", "current_link_width": lanes, "max_link_width": "16"}
	}
	port := func(layer, state string) m {
		return m{"device": "mlx5_0", "port": "1", "link_layer": layer, "state": state}
	}
	return map[string]map[string]feature.Map{
		"demo.yaml": {"example.com/kernel-major=6 example.com/linux=true": one("kernel.version", m{"major": "6"})},
		"gpu-pools.yaml": {
			"gpu.example.com/nvidia.count=2 gpu.example.com/nvidia=true": {"pci.device": pci("10de:0302", "10de:0680", "10de:0302", "8086:0600")},
			"gpu.example.com/amd.count=1 gpu.example.com/amd=true":       {"pci.device": pci("1002:1200", "1a03:0300")},
			"gpu.example.com/intel.count=1 gpu.example.com/intel=true":   {"pci.device": pci("8086:0380")},
			"": {"pci.device": pci("8086:0200")},
		},
		"missing-gpu.yaml": {
			"GPUMissing: 1 of 2 GPUs are on the bus example.com/gpu-missing:NoSchedule": {"node.label": two, "pci.device": pci("10de:0302", "10de:0680")},
			"GPUMissing: 0 of 2 GPUs are on the bus example.com/gpu-missing:NoSchedule": {"node.label": two},
			"": {"node.label": two, "pci.device": pci("10de:0302", "10de:0302")},
		},
		"narrow-pcie-link.yaml": {
			"PCIeLinkNarrow: 0000:3b:00.0 has 8 of 16 lanes": {"pci.function": feature.Instances(link("0302", "16"), link("0302", "8"))},
			"": {"pci.function": feature.Instances(link("0302", "16"), link("0604", "4"), m{"class": "0302"})},
		},
		"infiniband-port-down.yaml": {
			"InfiniBandPortDown: mlx5_0/1 is DOWN": {"node.label": two, "infiniband.port": feature.Instances(port("InfiniBand", "ACTIVE"), port("InfiniBand", "DOWN"))},
			"":                                     {"node.label": two, "infiniband.port": feature.Instances(port("InfiniBand", "ACTIVE"), port("Ethernet", "DOWN"))},
		},
		"minimum-kernel.yaml": {
			"example.com/kernel-supported=true": one("kernel.version", m{"full": "6.1.0-18-amd64"}),
			"":                                  one("kernel.version", m{"full": "5.14.0-427.el9.x86_64"}),
		},
		"small-label-set.yaml": {
			"cpu-vendor=AMD kernel=6.8 memory-gib=503 nvme=true os=ubuntu": {
				"cpu.model": feature.Attributes(m{"vendor_id": "AMD"}), "memory.total": feature.Attributes(m{"gib": "503"}),
				"system.osrelease": feature.Attributes(m{"ID": "ubuntu"}), "kernel.version": feature.Attributes(m{"major": "6", "minor": "8"}),
				"storage.disk": feature.Instances(m{"kind": "nvme"}),
			},
			"": {},
		},
	}
}

// outputs is what the rules give once every `for` has passed.
func outputs(p *rule.Program, view feature.View) (given string, told bool) {
	var all []string
	told = true
	result := p.Evaluate(rule.Input{Features: view, Now: time.Now(), MatchedSince: func(*rule.Rule) (time.Time, bool) { return time.Time{}, true }})
	for _, o := range result.Outcomes {
		told = told && o.Verdict != rule.Unknown
		for key, value := range o.Labels {
			if resolved, found, _ := result.Resolve(value); found {
				all = append(all, key+"="+resolved)
			}
		}
		for _, taint := range o.Taints {
			all = append(all, taint.ToString())
		}
		for _, c := range o.Conditions {
			all = append(all, fmt.Sprintf("%s: %s", c.Type, c.Message))
		}
	}
	slices.Sort(all)
	return strings.Join(all, " "), told
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestExamples(t *testing.T) {
	config := policy.DefaultConfig()
	config.EnableTaints = true
	options := validate.Options{Policy: must(policy.New(policy.Settings{Config: config})), Language: cel.New()}
	for _, name := range must(filepath.Glob("*.yaml")) {
		t.Run(name, func(t *testing.T) {
			files := must(manifest.Load([]string{name}, nil, false))
			if report := validate.Check(files, options); len(report.Findings) > 0 {
				t.Fatal(report.Findings)
			}
			if len(files.Rules) == 0 {
				return
			}
			if len(cases()[name]) == 0 {
				t.Fatal("has no test cases")
			}
			p := rule.NewProgram(rule.Compile(files.Rules[0].Source, options.Language))
			for want, features := range cases()[name] {
				if got, told := outputs(p, feature.View{Sets: features}); got != want || !told {
					t.Errorf("got %q (all told: %t), want %q", got, told, want)
				}
				silent := feature.View{Sets: feature.Map{"node.label": features["node.label"]}, RestUnknown: "no report"}
				if got, _ := outputs(p, silent); got != "" {
					t.Errorf("a node that reports nothing gets %q", got)
				}
			}
		})
	}
}
