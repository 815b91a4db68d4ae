package rule

import (
	"runtime"
	"testing"

	"earmark.dev/earmark/internal/feature"
)

func TestAMemoForgetsSetsThatHaveGone(t *testing.T) {
	var m memo[inputs, int]
	key := func(set *feature.Set) inputs { return inputs{sets: [6]identity{new(identities).of(set)}} }
	kept := feature.Flags("kept")
	m.put(key(kept), 1)
	m.put(key(nil), 2)
	for range 20 {
		m.put(key(feature.Flags("passing")), 3)
		runtime.GC()
	}
	present, _ := m.get(key(kept))
	absent, _ := m.get(key(nil))
	if present != 1 || absent != 2 || len(m.results) > 4 {
		t.Errorf("it has %d results, %d for the set that stays and %d for an absent one", len(m.results), present, absent)
	}
	runtime.KeepAlive(kept)
}
