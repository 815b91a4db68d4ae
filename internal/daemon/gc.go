package daemon

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// DefaultGOGC sets how far the heap may grow between collections, in percent, unless GOGC says.
func DefaultGOGC(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}

// PaceGC suits a program whose heap is mostly caches, until ctx ends. Letting a small heap double saves CPU for a few
// megabytes; a large one is collected seldom enough as it is, and may grow by half.
func PaceGC(ctx context.Context) {
	const headroom = 24 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick, percent := time.Tick(250*time.Millisecond), 100; ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		metrics.Read(live)
		if next := max(50, int(min(100, 100*headroom/max(live[0].Value.Uint64(), 1)))); next != percent {
			percent = next
			DefaultGOGC(percent)
		}
	}
}
