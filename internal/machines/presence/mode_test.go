package presence

import (
	"testing"
	"time"
)

func TestDecide(t *testing.T) {
	now := time.Now()
	live, stale := []Sign{{RunningUntil: now.Add(time.Second)}}, []Sign{{RunningUntil: now}}
	for i, test := range []struct {
		choice     Choice
		signs      []Sign
		unreadable []string
		want       string
		beside     bool
	}{
		{Auto, nil, nil, Standalone, false},
		{Auto, stale, nil, BesideClusterAPI, true},
		{Auto, nil, []string{"leases"}, DetectionFailed, true},
		{Beside, nil, nil, BesideClusterAPI, true},
		{TakeOver, nil, nil, Standalone, false},
		{TakeOver, stale, nil, TakenOver, false},
		{TakeOver, live, nil, BesideClusterAPI, true},
		{TakeOver, []Sign{{Running: true}}, nil, BesideClusterAPI, true},
		{TakeOver, stale, []string{"leases"}, DetectionFailed, true},
	} {
		if got := Decide(test.choice, test.signs, test.unreadable, now); got.Reason != test.want || got.Beside() != test.beside {
			t.Errorf("case %d: got %v, want %s", i, got, test.want)
		}
	}
}
