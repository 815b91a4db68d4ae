package testenv

import (
	"time"

	"earmark.dev/earmark/internal/testenv/repo"
)

// TB is the part of testing.TB that this package needs, so that the demo can use it too.
type TB interface {
	repo.TB
	Logf(format string, args ...any)
	Failed() bool
	Cleanup(func())
	TempDir() string
}

// Patience bounds every wait. It is far above what anything takes, so that a busy machine fails no test.
const Patience = 3 * time.Minute

// Must ends the test on an error.
func Must(t TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// Eventually waits until check returns nil, and ends the test with its last error if it never does.
func Eventually(t TB, check func() error) {
	t.Helper()
	start := time.Now()
	for {
		err := check()
		if err == nil {
			return
		}
		waited := time.Since(start)
		if waited > Patience {
			t.Fatalf("after %s: %v", Patience, err)
		}
		time.Sleep(min(10*time.Millisecond+waited/10, 250*time.Millisecond))
	}
}
