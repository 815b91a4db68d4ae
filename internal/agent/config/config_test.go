package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/testenv/repo"
	"earmark.dev/earmark/internal/yamlfile"
)

func load(t *testing.T, text, options string, flags func(*config.Core)) (config.Config, string, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("w.conf", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, warnings, err := config.Load("w.conf", options, flags)
	return c, strings.Join(warnings, "\n"), err
}

func chosen(s config.Selection) (names []string) {
	for name := range strings.FieldsSeq("cpu custom fake local pci usb") {
		if s.Has(name) {
			names = append(names, name)
		}
	}
	return names
}

func TestPrecedence(t *testing.T) {
	c, _, err := load(t, `
Core: {SleepInterval: 5s, sources: [pci], featureSources: [cpu], noPublishFeatures: [kernel.config, "net*"], klog: {v: 2}}
sources: {pci: {deviceClassWhitelist: [0300]}}`,
		`{"core": {"sleepInterval": "10ms", "featureSources": ["usb"], "ownerRefs": null}}`,
		func(c *config.Core) { c.FeatureSources = config.Selection{"-pci", "all", "-cpu", "fake"} })
	got := fmt.Sprintln(err, c.Core.SleepInterval.Duration, chosen(c.Core.FeatureSources), chosen(c.Core.LabelSources), c.Core.OwnerRefs != nil,
		c.Core.Klog, c.Sources.PCI, c.Core.Withholds("network.virtual"), c.Core.Withholds("kernel.config"), c.Core.Withholds("kernel.configs"))
	if want := "<nil> 1s [custom fake local pci usb] [pci] true map[v:2] {[0300] [class vendor]} true true false\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}
}

func TestMessages(t *testing.T) {
	for text, want := range map[string]string{
		"core: {sleepIntervall: 5s}":                   `warning w.conf:1: core.sleepIntervall: unknown key; did you mean "sleepInterval"?`,
		"core: {sources: [cpu]}":                       "warning w.conf: core.sources: retired key",
		"sources: {local: {hooksEnabled: true}}":       "warning w.conf:1: sources.local: retired key",
		"core: {labelSources: [iommu]}":                `warning w.conf: core.labelSources: "iommu" is not a source`,
		"sources: {pci: {deviceLabelFields: [vendr]}}": "warning w.conf: sources.pci.deviceLabelFields",
		"core: {sleepInterval: 60}":                    `error w.conf:1: core.sleepInterval: expected a duration such as 30s or 1h, found "60"`,
		"core: {labelWhiteList: '('}":                  "error w.conf:1: core.labelWhiteList: error parsing regexp",
		"core: {ownerRefs: [pod, pod]}":                `error w.conf: core.ownerRefs: "pod" is listed twice`,
		"core: {ownerRefs: [daemonset]}":               `error w.conf: core.ownerRefs: "daemonset" is not node, pod or ds`,
		"core: {publishForm: small}":                   `error w.conf: core.publishForm: "small"`,
		"sources: {custom: [{matchFeature: []}]}":      "error w.conf:1: sources.custom[0].matchFeature: unknown key",
	} {
		_, warnings, err := load(t, text, "", nil)
		got := "warning " + warnings
		if err != nil {
			got = "error " + err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("for %q got %q, want %q", text, got, want)
		}
	}
}

func TestPublicConfigurations(t *testing.T) {
	dir := repo.Shared(t, "configs")
	for _, c := range []struct{ file, path, want string }{
		{"homelab-legacy-matchon.helmrelease.yaml", "spec.values.worker.config", "[custom pci usb] 4 rules, 4 warnings"},
		{"homelab-negated-sources.kustomization.yaml", "helmCharts[0].valuesInline.worker.config", "[cpu custom local pci] 0 rules, 0 warnings"},
		{"intel-local-only.nfd-worker.conf", "", "[local] 0 rules, 0 warnings"},
		{"intel-sgx-2021.nfd-worker.conf", "", "[custom local] 1 rules, 2 warnings"},
		{"nvidia-device-plugin.values.yaml", "nfd.worker.config", "[cpu custom local pci usb] 0 rules, 0 warnings"},
		{"nfd-sample.nfd-master.conf", "", "[cpu custom local pci usb] 0 rules, 0 warnings"},
	} {
		path, options := filepath.Join(dir, c.file), []byte(nil)
		if c.path != "" {
			docs, err := yamlfile.Read(path)
			if err != nil {
				t.Fatal(err)
			}
			var plain map[string]any
			part, _ := docs[0].Find(c.path)
			if _, err := part.Decode(&plain, yamlfile.Options{}); err != nil {
				t.Fatal(err)
			}
			if options, err = yaml.Marshal(plain); err != nil {
				t.Fatal(err)
			}
			path = ""
		}
		loaded, warnings, err := config.Load(path, string(options), nil)
		if got := fmt.Sprintf("%v %d rules, %d warnings", chosen(loaded.Core.LabelSources), len(loaded.CustomRules), len(warnings)); err != nil || got != c.want {
			t.Errorf("%s: got %s, want %s: %v %q", c.file, got, c.want, err, warnings)
		}
	}
}

func TestAFileThatIsTooLargeIsRefused(t *testing.T) {
	if _, _, err := load(t, strings.Repeat("#", 512<<10+1), "", nil); fmt.Sprint(err) != "w.conf: larger than 512 KiB" {
		t.Errorf("got %v", err)
	}
}

func TestALabelSourceThatIsNotReadIsNamed(t *testing.T) {
	_, warnings, err := load(t, "core: {featureSources: [cpu], labelSources: [all, cpu, custom, pci, usb, -usb]}", "", nil)
	if want := "w.conf: core.labelSources: pci gives no labels, as core.featureSources leaves it out"; warnings != want || err != nil {
		t.Errorf("got %q and %v", warnings, err)
	}
}
