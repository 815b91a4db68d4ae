package owner

import "testing"

func TestOf(t *testing.T) {
	const uid = "0b5c1f0e-6f0d-4c59-9d0b-3d1f6f1c2a77"
	if got := Of(map[string]string{Annotation: Pod{"earmark", uid}.String()}); got != (Pod{"earmark", uid}) {
		t.Errorf("got %#v", got)
	}
	for _, text := range []string{"", "earmark", "earmark/", "/" + uid, "earmark/pod/" + uid, "earmark/" + uid + " "} {
		if got := Of(map[string]string{Annotation: text}); got != (Pod{}) {
			t.Errorf("%q: got %#v, want no pod", text, got)
		}
	}
}
