package report_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"pgregory.net/rapid"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
)

func names(prefix string, n int) (out []string) {
	for i := range n {
		out = append(out, fmt.Sprint(prefix, i))
	}
	return out
}

func encode(t rapid.TB, features feature.Map, form report.Form) report.Encoded {
	encoded, err := report.Encode(report.Report{Features: features}, form)
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestEncodeLosesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		features := feature.Map{}
		for _, name := range []string{"kernel.loadedmodule", "kernel.enabledmodule", "cpu.cpuid"} {
			if n := rapid.IntRange(-1, 400).Draw(t, name); n >= 0 {
				features[name] = feature.Flags(names("module_", n)...)
			}
		}
		features["kernel.config"] = feature.Attributes(rapid.MapOf(rapid.String(), rapid.StringN(0, 500, -1)).Draw(t, "config"))
		encoded := encode(t, features, rapid.SampledFrom([]report.Form{report.Compact, report.Full}).Draw(t, "form"))

		got := feature.FromNFD(encoded.Spec.Features)
		refs, err := report.ParseRefs(encoded.Annotations[earmark.SetsAnnotation])
		if err != nil || len(refs) != len(encoded.Sets) {
			t.Fatalf("%d sets, but references %v, %v", len(encoded.Sets), refs, err)
		}
		for i, ref := range slices.Backward(refs) {
			opened, err := report.OpenSet(feature.NewInterner(), ref.Set, encoded.Sets[i].Spec.Content)
			if err != nil {
				t.Fatal(err)
			}
			got[ref.Feature] = feature.Union(opened[ref.Feature], got[ref.Plus])
		}
		if !got.Equal(features) {
			t.Fatalf("got %v, want %v", got.NFD(), features.NFD())
		}
	})
}

func TestLoadingAModuleChangesNoSet(t *testing.T) {
	sets := func(loaded ...string) []earmark.FeatureSet {
		return encode(t, feature.Map{
			"kernel.loadedmodule":  feature.Flags(loaded...),
			"kernel.enabledmodule": feature.Flags(append(names("builtin_", 250), loaded...)...),
		}, report.Compact).Sets
	}
	if before, after := sets("a"), sets("a", "b"); len(before) != 1 || !reflect.DeepEqual(before, after) {
		t.Errorf("got %d sets, then %d; want the same one", len(before), len(after))
	}
}

func TestNodeLabelIsValidAndDistinct(t *testing.T) {
	long := strings.Repeat("n", 63)
	a, b := report.NodeLabel(long+"a"), report.NodeLabel(long+"b")
	if report.NodeLabel(long) != long || a == b || content.IsLabelValue(a) != nil {
		t.Errorf("got %q, %q and %q", report.NodeLabel(long), a, b)
	}
}

func TestCovers(t *testing.T) {
	u := report.Unreadable{Origins: []string{"pci-", "features.d/gpu", "custom/a.yaml/"}}
	for origin, want := range map[string]bool{
		"pci-0300_10de.present": true, "features.d/gpu": true, "custom/a.yaml/rule": true,
		"usb-ff.present": false, "features.d/gpu2": false, "custom/rule": false,
	} {
		if u.Covers(origin) != want {
			t.Errorf("Covers(%q) is not %t", origin, want)
		}
	}
}
