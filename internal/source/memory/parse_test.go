package memory

import "testing"

func TestTotalIsRoundedButNeverToNothing(t *testing.T) {
	for text, want := range map[string]int64{
		"MemTotal: 16318480 kB": 16, "Node 1 MemTotal:  16200000 kB": 15, "MemTotal: 437156 kB": 1, "Node 2 MemTotal: 0 kB": 0,
	} {
		if bytes, ok := parseTotal(text); !ok || nearestGiB(bytes) != want {
			t.Errorf("%q: got %d, %v, want %d", text, nearestGiB(bytes), ok, want)
		}
	}
}

func FuzzParseTotal(f *testing.F) {
	f.Add("MemTotal: 999999999999999 kB")
	f.Fuzz(func(t *testing.T, text string) {
		if bytes, ok := parseTotal(text); nearestGiB(bytes) < 0 || (!ok && bytes != 0) {
			t.Errorf("got %d, %v", bytes, ok)
		}
	})
}
