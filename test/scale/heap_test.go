package scale

import (
	"runtime"
	"testing"
	"time"

	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

// With the collector's headroom and the program itself, 10,000 nodes fit in 300 MiB only below about 11 KB each.
func TestHeapPerCachedNode(t *testing.T) {
	const warm, measured = 60, 60 // The first sixty have every model and kernel.
	f, err := fleet.New(fleet.Options{})
	testenv.Must(t, err)
	for form, limit := range map[report.Form]int64{report.Compact: 11 << 10, report.Full: 24 << 10} {
		store := newStore(t)
		evaluator := store.NewEvaluator(compile(t, fleet.Rules), store.BrakeHistory(time.Now()), time.Now())
		var before int64
		for i := range warm + measured {
			if i == warm {
				before = liveHeap()
			}
			cacheLabelled(t, store, evaluator, f, i, form)
		}
		each := (liveHeap() - before) / measured
		runtime.KeepAlive(evaluator)
		runtime.KeepAlive(f)
		if t.Logf("%s form: %d bytes a node", form, each); each > limit {
			t.Errorf("the limit is %d", limit)
		}
	}
}

func liveHeap() int64 {
	// Pools and interned values take more than one cycle to go.
	for range 3 {
		runtime.GC()
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
