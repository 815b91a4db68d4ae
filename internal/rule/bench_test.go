package rule_test

import (
	"fmt"
	"maps"
	"slices"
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

// crowdedHost has n PCI functions, as a host with SR-IOV does.
func crowdedHost(n int) feature.View {
	functions := make([]map[string]string, n)
	for i := range functions {
		functions[i] = m{
			"address": fmt.Sprintf("0000:%02x:%02x.%d", i/256, i/8%32, i%8), "class": "0200", "vendor": []string{"8086", "15b3"}[i%2],
			"device": fmt.Sprintf("%04x", i%4), "driver": "iavf", "numa_node": "0", "current_link_width": "16", "max_link_width": "16",
		}
	}
	return feature.View{Sets: feature.Map{"pci.function": feature.Instances(functions...)}}
}

// hostRules each go through every function, and give the label n.
func hostRules() m {
	intel := all(term("pci.function", `vendor: {op: In, value: ["8086"]}`))
	return m{
		"term":           intel + ", labels: {'n': 'true'}",
		"template-count": intel + ", labelsTemplate: 'n={{ len .pci.function }}'",
		"template-uniq":  all(term("pci.function", "")) + `, labelsTemplate: '{{ $l := list }}{{ range .pci.function }}{{ $l = append $l .vendor }}{{ end }}n={{ $l | uniq | join "_" }}'`,
		"cel-filter":     `labelExpressions: {'n': 'pci.function.filter(f, f.vendor == "8086" && f.class == "0200").size()'}`,
		"cel-exists":     `labelExpressions: {'n': 'pci.function.exists(f, int(f.current_link_width) < int(f.max_link_width))'}`,
		"cel-distinct":   `labelExpressions: {'n': 'pci.function.map(f, f.vendor).distinct().sort().join("_")'}`,
	}
}

// BenchmarkNewHost is the cost of one rule on hardware that it has not seen.
func BenchmarkNewHost(b *testing.B) {
	rules := hostRules()
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		for _, n := range []int{200, 2000} {
			b.Run(fmt.Sprintf("%s/functions=%d", name, n), func(b *testing.B) {
				p, functions := program(b, rules[name]), crowdedHost(n).Sets["pci.function"]
				for b.Loop() {
					unseen := *functions
					if o := p.Evaluate(rule.Input{Features: feature.View{Sets: feature.Map{"pci.function": &unseen}}}).Outcomes[0]; o.Verdict != rule.Match {
						b.Fatal(o.Cause)
					}
				}
			})
		}
	}
}

// BenchmarkChain is the cost of one node under rules that each read what the one before gave.
func BenchmarkChain(b *testing.B) {
	for _, c := range []struct{ name, first, link string }{
		{"element", hit, all(term("rule.matched", "r%[1]d: {op: IsTrue}"))},
		{"cel", hit, `when: '"r%[1]d" in rule.matched'`},
		{"template", hit, all(term("rule.matched", "r%[1]d: {op: IsTrue}")) + ", varsTemplate: '{{ range .rule.matched }}{{ .Name }}-seen=1{{ end }}'"},
		{"name", hit, all("{feature: rule.matched, matchName: {op: InRegexp, value: ['^r%[1]d$']}}")},
		{"name-in-doubt", lost, all("{feature: rule.matched, matchName: {op: In, value: [r%[1]d]}}")},
	} {
		for _, n := range []int{50, 500} {
			b.Run(fmt.Sprintf("%s/rules=%d", c.name, n), func(b *testing.B) {
				rules := []string{"labels: {r0: 'true'}, " + all(c.first)}
				for i := 1; i < n; i++ {
					rules = append(rules, fmt.Sprintf(c.link+", labels: {r%[2]d: 'true'}", i-1, i))
				}
				p, in := program(b, rules...), rule.Input{Features: node()}
				for b.Loop() {
					if outcomes := p.Evaluate(in).Outcomes; outcomes[n-1].Verdict != outcomes[0].Verdict {
						b.Fatal(outcomes[n-1].Verdict)
					}
				}
			})
		}
	}
}

func TestLimitsLeaveRoomForACrowdedHost(t *testing.T) {
	rules, host := hostRules(), crowdedHost(2000)
	rules["template-dict"] = all(term("pci.function", "")) + `, labelsTemplate: '{{ $d := dict }}{{ range .pci.function }}{{ if not (hasKey $d .address) }}{{ $_ := set $d .address .vendor }}{{ end }}{{ end }}n={{ len $d }}'`
	rules["cel-sort"] = `labelExpressions: {'n': 'pci.function.sortBy(f, f.address).map(f, f.address).sort().distinct().size()'}`
	for name, want := range (m{
		"template-count": "1000", "template-uniq": "8086_15b3", "template-dict": "2000",
		"cel-filter": "1000", "cel-exists": "false", "cel-distinct": "15b3_8086", "cel-sort": "2000",
	}) {
		if o := program(t, rules[name]).Evaluate(rule.Input{Features: host}).Outcomes[0]; o.Labels["n"] != want {
			t.Errorf("%s gave %v, %v; want %s", name, o.Labels, o.Cause, want)
		}
	}
}

// BenchmarkGroups is the cost of one node with 2,000 functions, which no group has seen.
func BenchmarkGroups(b *testing.B) {
	functions := crowdedHost(2000).Sets["pci.function"]
	for _, n := range []int{5, 50} {
		var groups []*rule.Program
		for i := range n {
			wanted := all(term("pci.function", fmt.Sprintf(`device: {op: In, value: ["%04x"]}`, i)))
			groups = append(groups, rule.NewProgram(compile(b, rule.NodeFeatureGroup, "g", "rules: [{"+wanted+"}]")))
		}
		b.Run(fmt.Sprint("groups=", n), func(b *testing.B) {
			for b.Loop() {
				unseen := *functions
				for _, group := range groups {
					group.Evaluate(rule.Input{Features: feature.View{Sets: feature.Map{"pci.function": &unseen}}})
				}
			}
		})
	}
}
