package brake

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestLimits(t *testing.T) {
	for fleet, want := range map[int]int{0: 10, 109: 10, 110: 11, 4000: 400} {
		if got := Default(fleet); got != want {
			t.Errorf("Default(%d) = %d, want %d", fleet, got, want)
		}
	}
	for text, want := range map[string]int{"": 0, "25": 25, " 30 % ": 60, "100%": 200, "-1": -1, "101%": -1, "1.5": -1, "all": -1} {
		limit, err := ParseLimit(text)
		if (err != nil) != (want < 0) || err == nil && limit.Of(200) != want {
			t.Errorf("%q gives %v, %v; want %d", text, limit, err, want)
		}
	}
}

func TestNoHourHoldsMoreThanTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 3
		d, now, history := Demand{Source: "r"}, time.Unix(0, 0), NewHistory()
		line, admitted := history.NewLine(), map[string]time.Time{}
		t.Repeat(map[string]func(*rapid.T){
			"ask": func(t *rapid.T) {
				if node := fmt.Sprint(rapid.IntRange(0, 7).Draw(t, "node")); line.Admit(node, d, limit, now) {
					admitted[node] = now
				} else {
					line.Set(node, []Demand{d}, nil)
				}
			},
			"edit the rules": func(*rapid.T) { line = history.NewLine() },
			"wait": func(t *rapid.T) {
				now = now.Add(time.Duration(rapid.IntRange(1, 70).Draw(t, "minutes")) * time.Minute)
				for _, node := range line.Release(func(Demand) int { return limit }, now) {
					if !line.Admit(node, d, limit, now) {
						t.Fatalf("node %s was released and then refused", node)
					}
					admitted[node] = now
				}
			},
			"": func(t *rapid.T) {
				recent := 0
				for _, at := range admitted {
					if now.Sub(at) < Window {
						recent++
					}
				}
				if recent > limit {
					t.Fatalf("%d nodes in an hour", recent)
				}
			},
		})
	})
}

func TestTheRestGoWhenTheHourIsOver(t *testing.T) {
	d, now, two := Demand{Source: "r"}, time.Unix(0, 0), func(Demand) int { return 2 }
	line := NewHistory().NewLine()
	if !line.Admit("a", d, 2, now) || !line.Admit("b", d, 2, now) || line.Admit("c", d, 2, now) {
		t.Fatal("want a and b, and not c")
	}
	line.Set("c", []Demand{d}, nil)
	if got := line.Release(two, now.Add(Window-time.Second)); got != nil {
		t.Errorf("released %v early", got)
	}
	if got := line.Release(two, now.Add(Window)); !slices.Equal(got, []string{"c"}) {
		t.Errorf("released %v, want c", got)
	}
}

func TestANodeCountsOnce(t *testing.T) {
	d, now, history := Demand{Source: "r"}, time.Unix(0, 0), NewHistory()
	history.NewLine().Admit("a", d, 2, now)
	line := history.NewLine()
	line.Set("a", []Demand{d}, nil)
	if !line.Admit("b", d, 2, now) {
		t.Error("b was refused")
	}
}
