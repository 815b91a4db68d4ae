package store

import (
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestWritesAndTheWatchAgree(t *testing.T) {
	type object = *metav1.ObjectMeta
	var seen []string
	s := New(func(o object) []string { return []string{o.GenerateName} }, func(_, after object) {
		if after == nil {
			after = &metav1.ObjectMeta{ResourceVersion: "gone"}
		}
		seen = append(seen, after.ResourceVersion)
	})
	at := func(version, group string) object {
		return &metav1.ObjectMeta{Name: "a", ResourceVersion: version, GenerateName: group}
	}
	watch := s.Sink()
	watch.Replace([]object{at("8", "x")})
	s.Wrote(at("10", "y"))
	watch.Put(at("9", "x"))
	watch.Put(at("10", "y"))
	if len(s.Group("x")) != 0 || len(s.Group("y")) != 1 {
		t.Errorf("groups: %v", s.groups)
	}
	watch.Replace([]object{at("3", "x")}) // After etcd is restored.
	watch.Replace(nil)
	s.Wrote(at("11", "x")) // The answer to a write arrives after the deletion.
	if want := []string{"8", "10", "3", "gone"}; !slices.Equal(seen, want) || s.Get("", "a") != nil || len(s.groups) > 0 {
		t.Errorf("saw %v, want %v; left %v and %v", seen, want, s.items, s.groups)
	}
}
