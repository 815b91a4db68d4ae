package printable

import "testing"

func TestLine(t *testing.T) {
	if got, want := Line("a \"é\" \x1b[2J\r\n\u202e\xff"), `a "é" \x1b[2J\r\n\u202e`+"\ufffd"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
