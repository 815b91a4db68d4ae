// Package repo finds the checkout, and the optional data and programs that tests use.
package repo

import (
	"os"
	"path/filepath"
)

// TB is the part of testing.TB that this package needs.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Path returns a path under the checkout that holds the working directory.
func Path(t TB, elements ...string) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatalf("%v", err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "earmark")); err == nil {
			return filepath.Join(dir, filepath.Join(elements...))
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("the working directory is not inside Earmark's checkout")
		}
		dir = filepath.Dir(dir)
	}
}

// Shared returns a path under the public test data beside the checkout, or skips the test if that is absent.
func Shared(t TB, elements ...string) string {
	t.Helper()
	path := Path(t, "..", "shared", "data", "public", filepath.Join(elements...))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("skipped without the public test data: %v", err)
	}
	return path
}

// NFD returns a path under $NFD_BIN, a folder with NFD's programs and crds/, or skips the test if that is not set.
func NFD(t TB, elements ...string) string {
	t.Helper()
	dir := os.Getenv("NFD_BIN")
	if dir == "" {
		t.Skipf("skipped without NFD_BIN, the folder of NFD's binaries")
	}
	return filepath.Join(dir, filepath.Join(elements...))
}
