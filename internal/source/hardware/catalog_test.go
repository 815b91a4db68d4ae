package hardware_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/source/hosttest"
)

const manual = "../../../docs/features.md"

func allKinds() []feature.Kind {
	return []feature.Kind{feature.KindFlags, feature.KindAttributes, feature.KindInstances}
}

func TestCatalogListsExactlyTheProbedFeatures(t *testing.T) {
	probed := []string{"local.feature", "local.label", "node.annotation", "node.info", "node.label", "rule.matched"}
	sources := hardware.Sources("/", "", hardware.DefaultConfig())
	for _, s := range sources {
		for _, p := range s.Probes {
			probed = append(probed, p.Features...)
		}
	}
	slices.Sort(probed)
	var listed []string
	for _, f := range catalog.All() {
		listed = append(listed, f.Name)
	}
	same(t, "catalog", listed, probed)
	if !slices.IsSortedFunc(sources, func(a, b source.Source) int { return strings.Compare(a.Name, b.Name) }) {
		t.Error("the sources are not in name order")
	}
	if !catalog.IsBuiltin("pci.device") || catalog.IsBuiltin("pci.devices") {
		t.Error("IsBuiltin does not follow the catalog")
	}
}

// Between them, the fixture hosts have every element that the catalog names, and no other.
func TestProbesKeepToTheCatalog(t *testing.T) {
	seen := map[string][]string{}
	for _, build := range machines() {
		m := build(t)
		if m.processor.Arch == "arm64" {
			dmi, _ := catalog.Lookup("system.dmiid")
			for _, name := range dmi.Elements {
				m.WriteAll(dmiDir, hosttest.Files{name: "x"})
			}
		}
		for _, s := range m.sources() {
			for _, p := range s.Probes {
				checkProbe(t, p, seen)
			}
		}
	}
	for name, elements := range seen {
		f, _ := catalog.Lookup(name)
		for _, element := range f.Elements {
			if !slices.Contains(elements, element) {
				t.Errorf("no fixture host has %s of %s", element, name)
			}
		}
	}
}

func checkProbe(t *testing.T, p source.Probe, seen map[string][]string) {
	found, err := p.Read()
	if err != nil {
		t.Fatal(err)
	}
	for name, set := range found {
		f, _ := catalog.Lookup(name)
		if !slices.Contains(p.Features, name) {
			t.Errorf("the probe of %v gave %s", p.Features, name)
		}
		if f.Extension && p.Labels != nil {
			t.Errorf("%s is not NFD's, and must add no label", name)
		}
		for _, kind := range allKinds() {
			if set.Is(kind) != (f.Kinds&kind != 0) {
				t.Errorf("%s and the catalog disagree on kind %d", name, kind)
			}
		}
		for _, pairs := range append([]feature.Pairs{set.Attributes()}, set.Instances()...) {
			for element := range pairs.All() {
				seen[name] = append(seen[name], element)
				if !f.HasElement(element) {
					t.Errorf("the catalog lacks %s of %s", element, name)
				}
			}
		}
	}
	if p.Labels == nil {
		return
	}
	for label := range p.Labels(found) {
		if !slices.ContainsFunc(p.LabelPrefixes, func(prefix string) bool { return strings.HasPrefix(label, prefix) }) {
			t.Errorf("%s would not be held: the prefixes of %v are %v", label, p.Features, p.LabelPrefixes)
		}
	}
}

func featureTable() string {
	table := "| Feature | Kind | Elements | Meaning |\n| --- | --- | --- | --- |\n"
	for _, f := range catalog.All() {
		var kinds, elements []string
		for i, kind := range allKinds() {
			if f.Kinds&kind != 0 {
				kinds = append(kinds, []string{"flags", "attributes", "instances"}[i])
			}
		}
		for _, element := range f.Elements {
			elements = append(elements, "`"+element+"`")
		}
		if f.Open {
			elements = append(elements, "…")
		}
		name := "`" + f.Name + "`"
		if f.Extension {
			name += " †"
		}
		table += fmt.Sprintf("| %s | %s | %s | %s |\n", name, strings.Join(kinds, ", "), strings.Join(elements, ", "), f.Description)
	}
	return table
}

func TestManualListsEveryFeatureAndLabel(t *testing.T) {
	content, err := os.ReadFile(manual)
	if err != nil {
		t.Fatal(err)
	}
	const begin, end = "<!-- catalog -->\n", "<!-- /catalog -->\n"
	before, rest, _ := strings.Cut(string(content), begin)
	_, after, _ := strings.Cut(rest, end)
	golden(t, manual, before+begin+featureTable()+end+after)

	_, labels, _ := strings.Cut(after, "## Built-in labels\n")
	labels, _, _ = strings.Cut(labels, "\n## ")
	for _, s := range hardware.Sources("/", "", hardware.DefaultConfig()) {
		for _, p := range s.Probes {
			for _, prefix := range p.LabelPrefixes {
				if !strings.Contains(labels, "`"+prefix) {
					t.Errorf("%s does not list the label %s", manual, prefix)
				}
			}
		}
	}
}
