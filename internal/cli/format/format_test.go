package format

import (
	"bytes"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestControlCharactersStayText(t *testing.T) {
	const controls = "\x1b\x7f\u0085\u009b\uffff"
	const want = "é😀\u202e" + controls
	for _, f := range []Format{JSON, YAML} {
		var out bytes.Buffer
		if err := Encode(&out, f, map[string]string{"a": want}); err != nil {
			t.Fatalf("%s: %v", f, err)
		}
		var got map[string]string
		if err := yaml.Unmarshal(out.Bytes(), &got); err != nil || got["a"] != want || strings.ContainsAny(out.String(), controls) {
			t.Errorf("%s: %q reads as %q, %v", f, out.String(), got, err)
		}
	}
}
