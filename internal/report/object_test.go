package report_test

import (
	"slices"
	"strings"
	"testing"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
)

// Objects like this are in clusters. Every later release must read them as this one does.
func TestStoredFormat(t *testing.T) {
	const name, content = "307e00c4b9bac11422af00d42d7eaa6535da0679", `{"flags":{"kernel.enabledmodule":{"elements":{"ext4":{}}}},"attributes":{},"instances":{}}`
	set, err := report.OpenSet(feature.NewInterner(), name, content)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := report.OpenSet(feature.NewInterner(), name, content+" "); err == nil {
		t.Error("other content passed under the same name")
	}

	o := &report.Object{Name: strings.Repeat("n", 64), Features: feature.Map{"kernel.loadedmodule": feature.Flags("nvme")}}
	o.Annotate(map[string]string{"nfd.node.kubernetes.io/node-name": "long_ce068a195ab380a813c713035ed74921acee4d3b"}, map[string]string{
		"earmark.dev/agent":      "v1",
		"earmark.dev/sets":       "kernel.enabledmodule=" + name + "+kernel.loadedmodule,pci.device=gone",
		"earmark.dev/unreadable": `[{"features":["usb.device"],"origins":["usb-"],"reason":"EIO"}]`,
		"earmark.dev/origins":    `{"features.d/gpu":["a"]}`,
	})
	if o.Node != o.Name || o.Writer != report.Agent || o.Fault != "" || o.Origins.Value("a") != "features.d/gpu" || len(o.Unreadable) != 1 || !o.Unreadable[0].Covers("usb-x") {
		t.Errorf("read as %+v", o)
	}
	features, missing := o.Resolve(func(_, wanted string) feature.Map { return map[string]feature.Map{name: set}[wanted] })
	if !features["kernel.enabledmodule"].Equal(feature.Flags("ext4", "nvme")) || len(missing) != 1 || missing[0].Feature != "pci.device" {
		t.Errorf("resolved to %v, missing %v", features.NFD(), missing)
	}
}

func FuzzParseRefs(f *testing.F) {
	for _, text := range []string{"", "a=b", "a=b+c,d=e", "a=", "=b", "a=b,", "a=b=c++"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		refs, err := report.ParseRefs(text)
		if err != nil {
			return
		}
		texts := make([]string, len(refs))
		for i, ref := range refs {
			texts[i] = ref.String()
		}
		if again, err := report.ParseRefs(strings.Join(texts, ",")); err != nil || !slices.Equal(again, refs) {
			t.Errorf("%v came back as %v, with error %v", refs, again, err)
		}
	})
}
