package daemon

import (
	"os"
	"runtime/debug"
)

// DefaultGOGC sets how far the heap may grow between collections, in percent, unless GOGC says.
func DefaultGOGC(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
