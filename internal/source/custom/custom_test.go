package custom_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source/custom"
	"earmark.dev/earmark/internal/source/hosttest"
	"earmark.dev/earmark/internal/yamlfile"
)

func machine() feature.View {
	return feature.View{Sets: feature.Map{
		"cpu.cpuid":           feature.Flags("VMX", "SSE4"),
		"kernel.loadedmodule": feature.Flags("kvm", "kvm_intel"),
		"kernel.config":       feature.Attributes(map[string]string{"KVM": "m", "HZ": "250"}),
		"kernel.version":      feature.Attributes(map[string]string{"full": "6.10.1"}),
		"system.name":         feature.Attributes(map[string]string{"nodename": "gpu-7"}),
		"pci.device":          feature.Instances(map[string]string{"class": "0300", "vendor": "8086"}),
		"usb.device":          feature.Instances(map[string]string{"class": "02", "vendor": "0658"}),
	}}
}

func parse(t *testing.T, text string) ([]custom.Rule, []string, error) {
	t.Helper()
	docs, err := yamlfile.Parse("f", []byte(text))
	must(t, err)
	return custom.Parse(docs[0])
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func check(t *testing.T, r custom.Result, want string) {
	t.Helper()
	var words []string
	for _, l := range r.Labels {
		words = append(words, l.Key+"="+l.Value)
	}
	for _, u := range r.Unreadable {
		words = append(words, "?"+u.Origins[0])
	}
	if got := strings.Join(words, " "); got != want {
		t.Errorf("got %q, want %q; unreadable: %v", got, want, r.Unreadable)
	}
}

func TestForms(t *testing.T) {
	term := func(text string) string { return "- {name: r, labels: {hit: 1.10}, matchFeatures: [{" + text + "}]}" }
	for text, want := range map[string]string{
		term("feature: pci.device, matchExpressions: {class: 0300, vendor: [10de, 8086]}"):             "hit=1.10",
		term("feature: pci.device, matchExpressions: {class: 0302}"):                                   "",
		term("feature: cpu.cpuid, matchExpressions: {VMX: null}"):                                      "hit=1.10",
		term("feature: kernel.config, matchExpressions: [KVM, HZ=250]"):                                "hit=1.10",
		term("feature: kernel.config, matchExpressions: [HZ=100]"):                                     "",
		term("feature: kernel.config, matchExpressions: {HZ: {op: Ge, value: 250}}"):                   "hit=1.10",
		term("feature: kernel.version, matchExpressions: {full: {op: Gt, value: 6.9, type: version}}"): "hit=1.10",
		term("feature: cpu.cpuid, matchName: VMX"):                                                     "hit=1.10",

		"- {name: kata, matchOn: [{cpuId: [SVM]}, {cpuId: [SSE4, VMX], loadedKMod: [kvm]}]}": "custom-kata=true",
		"- {name: kata, matchOn: [{cpuId: [VMX], loadedKMod: [kvm_amd]}]}":                   "",
		"- {name: x.io/z, value: 2, matchOn: [{usbId: {vendor: {op: In, value: [0658]}}}]}":  "x.io/z=2",
		"- {name: gpu, matchOn: [{pciId: {class: [0300]}, nodename: ['^gpu-']}]}":            "custom-gpu=true",
		"- {name: gpu, matchOn: [{nodename: ['^cpu-']}]}":                                    "",
		"- {name: k, matchOn: [{kConfig: [KVM=true, HZ=250]}]}":                              "custom-k=true",

		"- {name: a, vars: {v: 1}}\n" + term("feature: rule.matched, matchExpressions: [v=1]"): "hit=1.10",
	} {
		t.Run(text, func(t *testing.T) {
			rules, _, err := parse(t, text)
			must(t, err)
			check(t, custom.NewSource(rules, "").Evaluate(machine(), time.Now()), want)
		})
	}
}

func TestMessages(t *testing.T) {
	for text, want := range map[string]string{
		"matchFeature: []":                    `error f:3: [0].matchFeature: unknown key; did you mean "matchFeatures"?`,
		"matchAny: [{matchFeature: []}]":      "error f:3: [0].matchAny[0].matchFeature: unknown key",
		"matchOn: [{cpuId: [VMX]}]":           "error f:1: [0]: matchOn and value belong to the old form",
		"labelsTemplate: '{{'":                "error f:3: [0].labelsTemplate: ",
		"taints: [{key: a}]":                  "warning f:3: [0].taints: ignored",
		"matchFeatures: [{feature: cpu.sgx}]": `warning f:3: [0].matchFeatures[0].feature: no source gives the feature "cpu.sgx"`,
		"matchFeatures:\n  - feature: pci.device\n    matchExpressions: {vendor: {op: Inn, value: a}}": "error f:5: [0].matchFeatures[0].matchExpressions.vendor",
		"matchFeatures:\n  - feature: pci.device\n    matchExpressions: [vendor=a, vendor=b]":          `error f:5: [0].matchFeatures[0].matchExpressions[1]: "vendor" is in the list twice`,
	} {
		_, warnings, err := parse(t, "- name: r\n  labels: {a: b}\n  "+text)
		got := "warning " + strings.Join(warnings, "\n")
		if err != nil {
			got = "error " + err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("for %q got %q, want %q", text, got, want)
		}
	}
}

func TestARuleHoldsWhileItsFeatureIsUnknown(t *testing.T) {
	source, view := custom.NewSource(nil, ""), machine()
	view.Sets["pci.device"] = feature.Instances(map[string]string{"vendor": "15b3"})
	view.Sets["kernel.loadedmodule"] = feature.Flags("ib_uverbs", "rdma_ucm")
	check(t, source.Evaluate(view, time.Now()), "rdma.capable=true rdma.available=true")
	view = machine()
	view.Unknown = map[string]string{"pci.device": "EIO"}
	for range 2 {
		check(t, source.Evaluate(view, time.Now()), "rdma.capable=true ?custom/rdma.capable")
	}
	check(t, source.Evaluate(machine(), time.Now()), "")
}

func TestFolder(t *testing.T) {
	dir, now := t.TempDir(), time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
		must(t, os.Chtimes(path, now, now))
	}
	source := custom.NewSource(nil, dir)
	after := func(d time.Duration) custom.Result {
		now = now.Add(d)
		return source.Evaluate(machine(), now)
	}
	const first = "- {name: first, labels: {a: 1}, vars: {v: 1}}"
	write("..data/a.yaml", first)
	must(t, os.Symlink("..data/a.yaml", filepath.Join(dir, "a.yaml")))
	write("sub/b.yaml", "- {name: second, labels: {b: 1}, matchFeatures: [{feature: rule.matched, matchExpressions: [v]}]}")
	write("sub/deeper/c.yaml", "- {name: third, labels: {c: 1}}")
	check(t, after(time.Hour), "a=1 b=1")

	write("a.yaml", "")
	check(t, after(100*time.Millisecond), "a=1 b=1")
	write("a.yaml", "- {name: first, lables: {}}")
	broken := after(time.Second)
	check(t, broken, "a=1 b=1 ?custom/a.yaml/")
	if reason := fmt.Sprint(broken.Unreadable); !strings.Contains(reason, "a.yaml:1: [0].lables: unknown key") {
		t.Errorf("the reason is %s", reason)
	}

	source = custom.NewSource(nil, dir)
	check(t, after(time.Second), "?custom/a.yaml/ ?custom/sub/b.yaml/second")
	write("a.yaml", first)
	check(t, after(time.Second), "a=1 b=1")
	must(t, os.Remove(filepath.Join(dir, "a.yaml")))
	check(t, after(0), "a=1 b=1")
	check(t, after(time.Second), "")
}

func TestAFolderPastItsLimitKeepsItsRules(t *testing.T) {
	dir, later := t.TempDir(), time.Now().Add(time.Hour)
	must(t, os.WriteFile(filepath.Join(dir, "a"), []byte("- {name: r, labels: {a: 1}}"), 0o644))
	source := custom.NewSource(nil, dir)
	check(t, source.Evaluate(machine(), later), "a=1")
	must(t, os.WriteFile(filepath.Join(dir, "b"), make([]byte, custom.MaxText), 0o644))
	r := source.Evaluate(machine(), later)
	if check(t, r, "a=1 ?custom/"); !strings.Contains(fmt.Sprint(r.Unreadable), "more than 512 KiB") {
		t.Errorf("unreadable is %v", r.Unreadable)
	}
}

func TestAliasesCountAsWhatTheyStandFor(t *testing.T) {
	terms := "{matchFeatures: [&term {feature: pci.device}" + strings.Repeat(", *term", 199) + "]}"
	_, _, err := parse(t, "- {labels: {a: b}, matchAny: [&terms "+terms+strings.Repeat(", *terms", 199)+"]}")
	if got := fmt.Sprint(err); got != "f:1: the rules have more than 50000 values, once aliases are expanded" {
		t.Errorf("got %s", got)
	}
	if rules, _, err := parse(t, hosttest.CustomRules(3000)); len(rules) != 3000 {
		t.Errorf("of 3,000 plain rules, %d were taken: %v", len(rules), err)
	}
}

// Whatever is accepted must run, and whatever is refused must say where.
func FuzzParse(f *testing.F) {
	f.Add(hosttest.CustomRules(5))
	f.Add("- {name: k, value: 1, matchOn: [{kConfig: [KVM=true], nodename: ['^g']}, {pciId: {class: {op: In, value: 03}}}, null]}")
	f.Add("- &r {name: r, taints: [], matchAny: [{matchFeatures: [{feature: cpu.cpuid, matchExpressions: {VMX: null}}]}]}\n- {<<: *r}\n-")
	f.Fuzz(func(t *testing.T, text string) {
		docs, err := yamlfile.Parse("file", []byte(text))
		if err != nil || len(docs) == 0 {
			return
		}
		rules, _, err := custom.Parse(docs[0])
		if err != nil && (rules != nil || !strings.HasPrefix(err.Error(), "file:")) {
			t.Fatalf("%d rules came with the error %v", len(rules), err)
		}
		for _, l := range custom.NewSource(rules, "").Evaluate(machine(), time.Now()).Labels {
			if !strings.HasPrefix(l.Origin, "custom/") || !strings.HasPrefix(l.Where, "file:") {
				t.Errorf("a label is %+v", l)
			}
		}
	})
}
