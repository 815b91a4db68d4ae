package cel_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/rule/cel"
)

type m = map[string]string

func evaluate(lang rule.Language, text string, want rule.Want) (string, error) {
	features := feature.Map{
		"pci.device":     feature.Instances(m{"vendor": "10de", "class": "0302"}, m{"vendor": "10de", "class": "0302"}, m{"vendor": "8086"}),
		"kernel.version": feature.Attributes(m{"full": "5.14.0-427.el9.x86_64", "major": "5"}),
		"cpu.cpuid":      feature.Union(feature.Flags("SSE", "AVX", "FMA3"), feature.Attributes(m{"AVX10_VERSION": "2"})),
		"storage.disk":   feature.Instances(m{"size_gb": "100"}, m{"size_gb": "900"}),
		"acme.card":      feature.Union(feature.Instances(m{"memory": "16Gi"}), feature.Attributes(m{"driver": "1.2"})),
	}
	x, err := lang.Compile(text, want)
	if err != nil {
		return "", err
	}
	var sets []*feature.Set
	for _, read := range x.Reads() {
		sets = append(sets, features[read.Feature])
	}
	return x.Eval(sets)
}

func TestValues(t *testing.T) {
	lang := cel.New()
	for text, want := range (m{
		`pci.device.filter(d, d.vendor == "10de").size() < 8`:                           "true",
		`pci.device.filter(d, d.?class.orValue("") in ["0302"]).size()`:                 "2",
		`usb.device.size() + kernel.config.size()`:                                      "0",
		`"AVX" in cpu.cpuid && has(cpu.cpuid.SSE) && !("AMX" in cpu.cpuid)`:             "true",
		`cpu.cpuid.AVX10_VERSION`:                                                       "2",
		`cpu.cpuid.map(k, k).join("_")`:                                                 "AVX_AVX10_VERSION_FMA3_SSE",
		`cpu.cpuid.transformList(k, v, v).join("_")`:                                    "true_2_true_true",
		`version(kernel.version.full) >= version("5.9")`:                                "true",
		`version(kernel.version.full) == version("v5.14")`:                              "true",
		`version("5.14") != version("5.14.1")`:                                          "true",
		`version(kernel.version.full)`:                                                  "5.14.0",
		`quantity("1Gi") > quantity("1G")`:                                              "true",
		`int(quantity(instances("acme.card")[0].memory)) / 1024`:                        "16777216",
		`elements("acme.card").driver + "-" + string(instances("acme.card").size())`:    "1.2-1",
		`storage.disk.map(d, int(d.size_gb)).sum()`:                                     "1000",
		`usb.device.map(d, int(d.class)).sum()`:                                         "0",
		`1e7 / 4.0`:                                                                     "2500000",
		`pci.device.map(d, d.vendor).distinct().sort().join(".")`:                       "10de.8086",
		`"%d of %s".format([2, "eight"])`:                                               "2 of eight",
		`kernel.version.full.matches("el[0-9]")`:                                        "true",
		`pci.device.distinct().map(d, d.size()).sum()`:                                  "3",
		`pci.device.exists(d, d == {"vendor": "8086"} && d.vendor.matches("^" + "80"))`: "true",
		`cel.bind(n, pci.device.size(), math.greatest(n, 2))`:                           "3",
	}) {
		if got, err := evaluate(lang, text, rule.WantText); got != want || err != nil {
			t.Errorf("%s gave %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestErrorsGiveTheirPosition(t *testing.T) {
	lang := cel.New()
	for text, want := range (m{
		"true &&\n  pci.devices.size() > 0":       "line 2, column 3: undeclared reference to 'pci'; did you mean pci.device?",
		`acme.card.size() > 0`:                    `write elements("acme.card") or instances("acme.card")`,
		`pci.device.size( <`:                      "line 1, column 18: Syntax error",
		`kernel.version.major > 4`:                "line 1, column 22: found no matching overload for '_>_' applied to '(string, int)'; a feature's values are text, so convert one with int()",
		`kernel.version.major == 4`:               "line 1, column 22: found no matching overload for '_==_' applied to '(string, int)'",
		`kernel.version.mayor == "4"`:             `kernel.version has no element "mayor"`,
		`memory.total.gib >= "128"`:               `line 1, column 18: "128" would be compared as text`,
		`"5.15" < kernel.version.full`:            `"5.15" would be compared as text`,
		`pci.device.exists(d, d.memory > "16Gi")`: `"16Gi" would be compared as text`,
		`pci.device.size()`:                       "must be true or false, but has the type int",
		`dyn(1)`:                                  "must be true or false, but has the type int",
		`pci.device.all(d, d.class == "0302")`:    "line 1, column 20: no such key: class",
		`version("new") > version("1")`:           `line 1, column 8: "new" is not a version`,
		`quantity("1e999999999") > quantity("1")`: "is not a quantity",
		`"a".matches("(")`:                        "line 1, column 13: invalid matches argument",
		`instances("a" + "b").size() > 0`:         "takes a feature's name in quotes",
	}) {
		if got, err := evaluate(lang, text, rule.WantBool); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %q, %v; want an error with %q", text, got, err, want)
		}
	}
}

// doubled binds v to start, then n times to step, and ends with last.
func doubled(start, step string, n int, last string) string {
	return fmt.Sprintf("cel.bind(v, %s, %s%s%s", start, strings.Repeat("cel.bind(v, "+step+", ", n), last, strings.Repeat(")", n+1))
}

func TestLimits(t *testing.T) {
	lang := cel.New()
	for name, text := range (m{
		"nested loops":    `cel.bind(l, lists.range(200), l.all(a, l.all(b, l.all(c, l.all(d, true)))))`,
		"idle loops":      `cel.bind(l, lists.range(10000), l.map(a, l.map(b, false, 1)).size() == 0)`,
		"sorting":         `cel.bind(l, lists.range(10000), l.all(a, l.sortBy(b, -b).size() > 0))`,
		"distinct":        `cel.bind(l, lists.range(3000), l.all(a, l.distinct().size() > 0))`,
		"large pattern":   `"a".matches("` + strings.Repeat(".{999}", 20) + `")`,
		"made-up pattern": doubled(`".{999}"`, "v + v", 5, `"a".matches(v)`),
		"long range":      `lists.range(1000000000).size() > 0`,
		"doubled text":    doubled(`"x"`, "v + v", 50, `v == ""`),
		"untyped text":    doubled(`dyn("x")`, "dyn(v + v)", 50, `v.size() == 0`),
		"doubled list":    doubled(`[1]`, "v + v", 50, `2 in v`),
		"nested lists":    doubled(`dyn(1)`, "dyn([v, v])", 50, `v == v`),
		"nested maps":     doubled(`dyn(1)`, `dyn({"a": v, "b": v})`, 50, `"%s".format([v]) == ""`),
		"squared text":    doubled(`"x"`, "v + v", 20, `v.replace("x", v) == ""`),
		"joined by a lot": doubled(`"x"`, "v + v", 15, `v.split("").join(v) == ""`),
	}) {
		if _, err := evaluate(lang, text, rule.WantBool); err == nil || !strings.Contains(err.Error(), "limit") && !strings.Contains(err.Error(), "maximum") {
			t.Errorf("%s: got %v, want it stopped by a limit", name, err)
		}
	}
}

func TestReads(t *testing.T) {
	x, err := cel.New().Compile(`"a" in rule.matched && rule.matched["b.c"] == rule.matched.?d.orValue("") &&
		node.label.exists(k, k == "x") && instances("acme.card").size() > 0`, rule.WantBool)
	if err != nil {
		t.Fatal(err)
	}
	want := []rule.Read{{Feature: "rule.matched", Elements: []string{"a", "b.c", "d"}}, {Feature: "node.label"}, {Feature: "acme.card"}}
	if diff := cmp.Diff(want, x.Reads()); diff != "" {
		t.Error(diff)
	}
}

func FuzzExpression(f *testing.F) {
	f.Add(`pci.device.filter(d, d.vendor == "10de").size() < 8`)
	f.Add(`version(kernel.version.full) >= version("5.9") ? quantity("1") : quantity(elements("a").b)`)
	f.Add("\r\n nothing.here")
	lang := cel.New()
	f.Fuzz(func(t *testing.T, text string) {
		if got, err := evaluate(lang, text, rule.WantBool); err == nil && got != "true" && got != "false" {
			t.Errorf("a condition gave %q", got)
		}
	})
}
