package main

import (
	"fmt"
	"os"
	"slices"
	"sync"
)

// session stands in for a test: it owns the processes and files, and removes them at the end.
type session struct {
	mu       sync.Mutex
	cleanups []func()
	failed   bool
	ending   sync.Once
}

func (s *session) Helper() {}

func (s *session) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (s *session) Skipf(format string, args ...any) { s.Fatalf(format, args...) }

func (s *session) Fatalf(format string, args ...any) {
	s.end(func() {
		s.failed = true
		s.Logf("demo: "+format, args...)
	})
}

func (s *session) Failed() bool { return s.failed }

func (s *session) Cleanup(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, f)
}

func (s *session) TempDir() string {
	dir, err := os.MkdirTemp("", "earmark-demo-")
	if err != nil {
		s.Fatalf("%v", err)
	}
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// end says why, cleans up and exits. Whoever comes second waits for that, and so does a start-up that is still under way.
func (s *session) end(why func()) {
	s.ending.Do(func() {
		why()
		s.mu.Lock()
		for _, f := range slices.Backward(s.cleanups) {
			f()
		}
		if s.failed {
			os.Exit(1)
		}
		os.Exit(0)
	})
}
