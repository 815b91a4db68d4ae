package fleet_test

import (
	"strings"
	"testing"

	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/test/scale/fleet"
)

func generate(t *testing.T, options fleet.Options) *fleet.Fleet {
	t.Helper()
	f, err := fleet.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestShape(t *testing.T) {
	f, again := generate(t, fleet.Options{Seed: 1}), generate(t, fleet.Options{Seed: 1})
	for i := range 60 {
		r := f.Report(i)
		if !r.Equal(again.Report(i)) {
			t.Fatalf("node %d differs between two fleets of one seed", i)
		}
		for name, limits := range map[string][2]int{
			"kernel.config": {2800, 6900}, "pci.device": {112, 120}, "kernel.loadedmodule": {125, 125}, "kernel.enabledmodule": {360, 375},
		} {
			if n := r.Features[name].Len(); n < limits[0] || n > limits[1] {
				t.Errorf("node %d: %s has %d elements, want %v", i, name, n, limits)
			}
		}
		for name := range r.Features {
			if !catalog.IsBuiltin(name) {
				t.Errorf("node %d: no agent publishes %s", i, name)
			}
		}
		if _, gpu := r.Labels[fleet.Domain+"pci-0302_10de.present"]; gpu != fleet.HasGPUs(i) {
			t.Errorf("node %d: GPU label %t", i, gpu)
		}
	}
	if rules, cel := strings.Count(fleet.Rules, "- name:"), strings.Count(fleet.CELRules, "- name:"); rules != 50 || cel != 10 {
		t.Errorf("%d rules and %d CEL rules, want 50 and 10", rules, cel)
	}
}

func TestUnsharedNodesHaveNoSetInCommon(t *testing.T) {
	f, seen := generate(t, fleet.Options{Unshared: true}), map[string]bool{}
	for _, i := range []int{0, 60, 120} {
		encoded, err := report.Encode(f.Report(i), report.Compact)
		if err != nil || len(encoded.Sets) == 0 {
			t.Fatalf("%d sets, error %v", len(encoded.Sets), err)
		}
		for _, set := range encoded.Sets {
			if seen[set.Name] {
				t.Errorf("node %d shares %s", i, set.Spec.Feature)
			}
			seen[set.Name] = true
		}
	}
}
