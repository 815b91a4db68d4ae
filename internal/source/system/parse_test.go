package system

import (
	"maps"
	"strings"
	"testing"
)

func TestParseOSRelease(t *testing.T) {
	for text, want := range map[string]map[string]string{
		"VERSION_ID=12":                   {"VERSION_ID": "12", "VERSION_ID.major": "12"},
		"VERSION_ID='3.19.1'":             {"VERSION_ID": "3.19.1", "VERSION_ID.major": "3", "VERSION_ID.minor": "19"},
		"VERSION_ID=9.beta":               {"VERSION_ID": "9.beta", "VERSION_ID.major": "9"},
		"VERSION_ID=v1.7.0":               {"VERSION_ID": "v1.7.0"},
		"# A=1\nB=\nC=\"\"\nD=\"a=\\$b\"": {"C": "", "D": `a=\$b`},
	} {
		if got := parseOSRelease(text); !maps.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func FuzzParseOSRelease(f *testing.F) {
	f.Add("ID=ubuntu\nVERSION_ID=\"24.04\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		got := parseOSRelease(text)
		if !strings.HasPrefix(got["VERSION_ID"], got["VERSION_ID.major"]) {
			t.Errorf("the major version is not that of VERSION_ID: %q", got)
		}
		if crlf := parseOSRelease(strings.ReplaceAll(text, "\n", "\r\n")); !maps.Equal(got, crlf) {
			t.Errorf("CRLF gives %q, not %q", crlf, got)
		}
	})
}
