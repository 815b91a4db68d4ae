package format

import (
	"bytes"
	"io"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

func FuzzTextStaysText(f *testing.F) {
	for _, text := range []string{"é😀\x1b\x7f\u0085\u009b\uffff", "a\u202eb", "two\nlines\u2066\n", "\u2028 \\\u200f", "\ufeff", "yes"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want := map[string]string{"value": text, "plain": "y", "key" + text: "0300"}
		if !utf8.ValidString(text) || len(text) > 100 { // YAML refuses a very long key.
			t.Skip()
		}
		for name, encode := range map[string]func(io.Writer) error{
			"json":    func(w io.Writer) error { return Encode(w, JSON, want) },
			"yaml":    func(w io.Writer) error { return Encode(w, YAML, want) },
			"compact": func(w io.Writer) error { return Compact(w, want) },
		} {
			var out bytes.Buffer
			if err := encode(&out); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			var got map[string]string
			acts := strings.ContainsFunc(out.String(), func(r rune) bool { return hidden(r) || r < ' ' && r != '\n' && r != '\t' })
			if err := yaml.Unmarshal(out.Bytes(), &got); err != nil || !maps.Equal(got, want) || acts {
				t.Errorf("%s: %q reads as %q, %v", name, out.String(), got, err)
			}
		}
	})
}
