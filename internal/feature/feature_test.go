package feature

import (
	"runtime"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"
)

func anyMap(t *rapid.T) Map {
	word := rapid.SampledFrom([]string{"a", "b", "c", "é \"", ""})
	values, name := rapid.MapOf(word, word), rapid.SampledFrom([]string{"x.a", "x.b"})
	m := Map{}
	for range rapid.IntRange(0, 4).Draw(t, "parts") {
		m.Add(name.Draw(t, "feature"), rapid.OneOf(
			rapid.Map(rapid.SliceOf(word), func(names []string) *Set { return Flags(names...) }),
			rapid.Map(values, Attributes),
			rapid.Map(rapid.SliceOf(values), func(devices []map[string]string) *Set { return Instances(devices...) }),
		).Draw(t, "set"))
	}
	return m
}

func decode(t rapid.TB, in *Interner, m Map) Map {
	text, err := json.Marshal(m.NFD(), json.Deterministic(true))
	if err != nil {
		t.Fatal(err)
	}
	var raw Raw
	if err := json.Unmarshal(text, &raw); err != nil {
		t.Fatal(err)
	}
	decoded, err := in.Decode(raw)
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

func TestWireFormsLoseNothing(t *testing.T) {
	in := NewInterner()
	rapid.Check(t, func(t *rapid.T) {
		if m := anyMap(t); !FromNFD(m.NFD()).Equal(m) || !decode(t, in, m).Equal(m) {
			t.Fatalf("%v changed", m.NFD())
		}
	})
}

func TestUnionMergesAsNFDsAPIDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		earlier, later := anyMap(t), anyMap(t)
		want, over := earlier.NFD(), later.NFD()
		(*nfd.Features).MergeInto(&over, &want)
		for name, set := range later {
			earlier.Add(name, set)
		}
		if diff := cmp.Diff(FromNFD(want).NFD(), earlier.NFD()); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestASetIsSharedUntilNobodyHasIt(t *testing.T) {
	in, m := NewInterner(), Map{"x.a": Flags("a")}
	if first, second := decode(t, in, m), decode(t, in, m); first["x.a"] != second["x.a"] {
		t.Error("equal text gave two sets")
	}
	// Cleanups run some time after a collection. The test's own time limit ends a leak.
	for left := 1; left > 0; {
		runtime.GC()
		in.mu.Lock()
		left = len(in.sets)
		in.mu.Unlock()
	}
}

func TestRenewGivesWhatNewPairsDoes(t *testing.T) {
	few := rapid.SampledFrom([]string{"", "a", "b"})
	rapid.Check(t, func(t *rapid.T) {
		before, after := rapid.MapOf(few, few).Draw(t, "before"), rapid.MapOf(few, few).Draw(t, "after")
		if got := NewPairs(before).Renew(after); !got.Equal(NewPairs(after)) {
			t.Fatalf("got %v", got.Map())
		}
	})
}
