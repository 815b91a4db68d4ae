package nodewrite

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"earmark.dev/earmark/internal/nodeplan"
)

func set(value string) []nodeplan.Change {
	return []nodeplan.Change{{Key: nodeplan.Key{Name: "x"}, Op: nodeplan.Update, To: nodeplan.Value{Text: value}}}
}

func TestPausesGrowAndAreForgotten(t *testing.T) {
	f, now := newFights(), time.Unix(0, 0)
	var pauses []time.Duration
	for range 13 {
		if waiting, until, fresh := f.paused("node", set("1"), now); len(waiting) > 0 {
			if _, _, again := f.paused("node", set("1"), now); !fresh || again {
				t.Error("a pause must be news exactly once")
			}
			pauses, now = append(pauses, until.Sub(now)/time.Second), until
		}
		f.wrote("node", set("1"), now)
	}
	if want := []time.Duration{5, 10, 20, 40, 80, 160, 300, 300}; !slices.Equal(pauses, want) {
		t.Errorf("pauses of %d s, want %d", pauses, want)
	}
	if waiting, _, _ := f.paused("node", set("2"), now); waiting != nil {
		t.Error("a new value had to wait")
	}
	f.wrote("other", nil, now.Add(longestWait+truce+time.Second))
	if len(f.history) > 0 {
		t.Errorf("still remembers %v", f.history)
	}
}

func TestOwnChangesAreNoFight(t *testing.T) {
	f, now := newFights(), time.Unix(0, 0)
	claim, remove := set("1"), set("")
	claim[0].Claims, remove[0].Op = true, nodeplan.Remove
	for i := range 50 {
		for _, change := range [][]nodeplan.Change{claim, set(fmt.Sprint(i)), remove} {
			if waiting, _, _ := f.paused("node", change, now); waiting != nil {
				t.Fatalf("round %d had to wait", i)
			}
			f.wrote("node", change, now)
		}
	}
}
