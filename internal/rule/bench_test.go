package rule_test

import (
	"fmt"
	"testing"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/rule"
)

// typicalRules are in about the mix of vendors' rule files: mostly device IDs, with some of everything else.
func typicalRules(n int) (rules []string) {
	for i := range n {
		device := term("pci.device", fmt.Sprintf(`vendor: {op: In, value: ["10de"]}, device: {op: In, value: ["%04x", "ffff"]}`, i))
		rules = append(rules, fmt.Sprintf("labels: {r%d: 'true'}, ", i)+[]string{
			all(device), all(device), all(device, term("kernel.enabledmodule", "m7: {op: Exists}")),
			"matchAny: [{" + all(device) + "}, {" + all(miss) + "}]",
			all(term("kernel.config", "m1234: {op: In, value: ['y', m]}")),
			all(term("kernel.version", "full: {op: Ge, type: version, value: ['5.15']}")),
			all("{feature: kernel.enabledmodule, matchName: {op: InRegexp, value: ['^m12']}}"),
			all(term("rule.matched", fmt.Sprintf("r%d: {op: IsTrue}", i-2))),
			all(device) + fmt.Sprintf(", labelsTemplate: 'count%d={{ len .pci.device }}'", i),
			`when: 'pci.device.filter(d, d.vendor == "10de").size() < 8'`,
		}[i%10])
	}
	return rules
}

func typicalFleet() []feature.View {
	options, modules := m{}, []string{}
	for i := range 5000 {
		options[fmt.Sprint("m", i)], modules = "y", append(modules, fmt.Sprint("m", i%400))
	}
	config, enabled, version := feature.Attributes(options), feature.Flags(modules...), feature.Attributes(m{"full": "6.1.0-18-amd64"})
	var views []feature.View
	for model := range 10 {
		var devices []map[string]string
		for i := range 120 {
			devices = append(devices, m{"vendor": []string{"8086", "10de"}[i%2], "device": fmt.Sprintf("%04x", i+model), "class": "0302"})
		}
		views = append(views, feature.View{Sets: feature.Map{
			"pci.device": feature.Instances(devices...), "kernel.config": config, "kernel.enabledmodule": enabled, "kernel.version": version,
		}})
	}
	return views
}

// BenchmarkEvaluate is the cost of one more node, in a fleet whose ten hardware models have been seen.
func BenchmarkEvaluate(b *testing.B) {
	fleet := typicalFleet()
	for _, n := range []int{50, 500} {
		p := program(b, typicalRules(n)...)
		for _, view := range fleet {
			p.Evaluate(rule.Input{Features: view})
		}
		b.Run(fmt.Sprint("rules=", n), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				p.Evaluate(rule.Input{Features: fleet[i%len(fleet)]})
			}
		})
	}
}

func BenchmarkCompile50(b *testing.B) {
	rules := typicalRules(50)
	for b.Loop() {
		program(b, rules...)
	}
}

func TestAKnownModelCostsOneAllocation(t *testing.T) {
	p, in := program(t, typicalRules(50)...), rule.Input{Features: typicalFleet()[0]}
	if got := testing.AllocsPerRun(20, func() { p.Evaluate(in) }); got > 1 {
		t.Errorf("got %v allocations", got)
	}
}
