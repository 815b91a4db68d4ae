package health

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Timers remembers the Node timers that are running.
type Timers map[timerKey]timer

type timerKey struct {
	check, machine types.UID
	// generation keeps a changed timeout from passing for a restart.
	generation int64
}

type timer struct {
	deadline time.Time
	restarts int
}

func (r *run) timerKey(m *clusterv1.Machine) timerKey {
	return timerKey{r.check.UID, m.UID, r.check.Generation}
}

// advance counts the timers that started again although their Machine was never healthy in between.
func (old Timers) advance(runs []*run) Timers {
	timers := Timers{}
	for _, r := range runs {
		for m, v := range r.verdicts {
			if v.Reason != clusterv1.MachineHealthCheckUnhealthyNodeReason {
				continue
			}
			t, running := old[r.timerKey(m)]
			if running && v.State == Undecided && !v.Deadline.Equal(t.deadline) {
				t.restarts++
			}
			t.deadline = v.Deadline
			timers[r.timerKey(m)] = t
		}
	}
	return timers
}
