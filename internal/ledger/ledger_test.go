package ledger

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
)

func annotations(entries []nodeplan.Entry) map[string]string {
	m := map[string]string{}
	for _, e := range entries {
		if !e.Absent {
			m[e.Name] = e.Text
		}
	}
	return m
}

// These annotations are in clusters. Every later release must read them as this one does.
func TestFormatOne(t *testing.T) {
	stored := map[string]string{
		"nfd.node.kubernetes.io/feature-labels": "cpu,example.com/gpu",
		"nfd.node.kubernetes.io/taints":         "example.com/t=v:NoExecute",
		"earmark.dev/record": `{"v":1,"sum":842461006,"from":{"nf/ns/card":["l:example.com/gpu"],"nr/o/r":["c:/Broken","l:example.com/gpu","t:example.com/t:NoExecute"]},` +
			`"displaced":{"l:example.com/gpu":["old","",""]},"reported":true,"agentSince":"2027-01-02T03:04:05Z","heldSince":"2027-01-02T03:04:05Z",` +
			`"vendors":{"nf/ns/card":{"features":["a.b"],"removeAfter":"2027-01-02T03:04:05Z"}},"matchedSince":{"nr/o/r":"2027-01-02T03:04:05Z"},` +
			`"applied":["nr/o/v"],"disrupted":{"nr/o/r":"2027-01-02T03:04:05Z"},"stripped":{"agent":"2027-01-02T03:04:05Z"},"crds":{"nr":1700000000}}`,
	}
	at := time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)
	cpu, gpu := nodeplan.Key{Name: policy.DefaultPrefix + "cpu"}, nodeplan.Key{Name: "example.com/gpu"}
	taint, broken := nodeplan.Key{Kind: nodeplan.Taint, Name: "example.com/t:NoExecute"}, nodeplan.Key{Kind: nodeplan.Condition, Name: "Broken"}
	want := Ledger{
		Owned:   nodeplan.Ownership{cpu: {}, gpu: {Displaced: &nodeplan.Value{Text: "old"}}, taint: {}, broken: {}},
		Sources: map[nodeplan.Key][]Source{gpu: {"nf/ns/card", "nr/o/r"}, taint: {"nr/o/r"}, broken: {"nr/o/r"}},
		Memory: Memory{
			Reported: true, AgentSince: at, HeldSince: at, Vendors: map[Source]Vendor{"nf/ns/card": {[]string{"a.b"}, at}},
			MatchedSince: map[Source]time.Time{"nr/o/r": at}, Disrupted: map[Source]time.Time{"nr/o/r": at}, Stripped: map[Source]time.Time{Builtin: at},
			Applied: []Source{"nr/o/v"}, CRDs: map[Origin]int64{FromNodeRule: 1700000000},
		},
	}
	got, err := NamesFor("").Read(stored)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	want.Owned[taint] = nodeplan.Claim{Text: "v"}
	if diff := cmp.Diff(stored, annotations(NamesFor("").Entries(want, nil, ""))); diff != "" {
		t.Error(diff)
	}

	// NFD has been back: it dropped one label and added another.
	stored["nfd.node.kubernetes.io/feature-labels"] = "cpu,new"
	got, _ = NamesFor("").Read(stored)
	if _, owned := got.Owned[gpu]; owned || !slices.Equal(got.SourcesOf(nodeplan.Key{Name: policy.DefaultPrefix + "new"}), []Source{Adopted}) {
		t.Errorf("got %+v", got)
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		l := Ledger{Owned: nodeplan.Ownership{}, Sources: map[nodeplan.Key][]Source{}}
		for range rapid.IntRange(0, 8).Draw(t, "keys") {
			key := nodeplan.Key{
				Kind: nodeplan.Kind(rapid.IntRange(0, 4).Draw(t, "kind")),
				Name: rapid.SampledFrom([]string{"x", policy.DefaultPrefix + "x", "sub." + policy.DefaultPrefix + "x", "example.com/x"}).Draw(t, "name"),
			}
			if key.Kind == nodeplan.Taint {
				key.Name += ":NoSchedule"
			}
			l.Owned[key] = nodeplan.Claim{}
			sources := rapid.SampledFrom([]Source{Builtin, Adopted, "agent/features.d/a b", `nfr/o/"r"/,`})
			l.Sources[key] = slices.Sorted(slices.Values(rapid.SliceOfNDistinct(sources, 1, 3, rapid.ID).Draw(t, "sources")))
		}
		names := NamesFor(rapid.SampledFrom([]string{"", "two"}).Draw(t, "instance"))
		got, err := names.Read(annotations(names.Entries(l, nil, "")))
		if diff := cmp.Diff(l, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
	})
}

// A kubelet can write anything here.
func FuzzRead(f *testing.F) {
	f.Add(`{"v":1,"from":{"nfr/a/b":["l:x","t:/k",":","c:"]},"heldSince":"9999-12-31T23:59:59-23:00"}`, "a,,b/c", "k=v:NoSchedule,k,=:")
	f.Fuzz(func(t *testing.T, record, labels, taints string) {
		names := NamesFor("")
		l, err := names.Read(map[string]string{names.Record: record, names.Tracking[nodeplan.Label]: labels, names.Tracking[nodeplan.Taint]: taints})
		if err != nil {
			return
		}
		for key := range l.Owned {
			for _, source := range l.SourcesOf(key) {
				_ = source.Object().Describe()
			}
		}
		if _, err := names.Read(annotations(names.Entries(l, nil, ""))); err != nil {
			t.Error(err)
		}
	})
}
