package local

import (
	"slices"
	"strings"
	"testing"
)

func FuzzParse(f *testing.F) {
	f.Add("# +no-label\na = b\n# +expiry-time=2030-01-31T12:00:00Z\nc\n# +no-feature\n=\nd=e=f")
	f.Add("# +expiry-time=tomorrow\r\na\r# +x\n")
	f.Fuzz(func(t *testing.T, text string) {
		entries, warnings, err := parse("f", text)
		for _, e := range entries {
			if e.key == "" || e.key[0] == '#' || strings.ContainsAny(e.key, "=\r\n") || strings.ContainsAny(e.value, "\r\n") {
				t.Errorf("an entry is %q=%q", e.key, e.value)
			}
		}
		if strings.Contains(text, "\r") {
			return
		}
		again, warnedAgain, errAgain := parse("f", strings.ReplaceAll(text, "\n", " \r\n\t"))
		same := func(a, b entry) bool {
			return a.key == b.key && a.value == b.value && a.line == b.line && a.expiry.Equal(b.expiry) && a.noLabel == b.noLabel && a.noFeature == b.noFeature
		}
		if !slices.EqualFunc(entries, again, same) || !slices.Equal(warnings, warnedAgain) || (err == nil) != (errAgain == nil) {
			t.Errorf("with CRLF and spaces, %v, %q, %v became %v, %q, %v", entries, warnings, err, again, warnedAgain, errAgain)
		}
	})
}
