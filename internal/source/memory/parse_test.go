package memory

import "testing"

func TestTotalIsRoundedButNeverToNothing(t *testing.T) {
	for text, want := range map[string]int64{
		"MemTotal: 16318480 kB": 16, "Node 1 MemTotal:  16200000 kB": 15, "MemTotal: 437156 kB": 1, "Node 2 MemTotal: 0 kB": 0,
	} {
		if got, ok := parseTotalGiB(text); !ok || got != want {
			t.Errorf("%q: got %d, %v, want %d", text, got, ok, want)
		}
	}
}

func FuzzParseTotal(f *testing.F) {
	f.Add("MemTotal: 999999999999999 kB")
	f.Fuzz(func(t *testing.T, text string) {
		if gib, ok := parseTotalGiB(text); gib < 0 || (!ok && gib != 0) {
			t.Errorf("got %d, %v", gib, ok)
		}
	})
}
