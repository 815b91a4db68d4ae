package testenv

import (
	"net"
	"slices"
)

// SkipUnlessIsolated skips a test that runs another project's programs, which listen on every address, unless loopback
// is the only network. target is the make target that provides that.
func SkipUnlessIsolated(t TB, target string) {
	t.Helper()
	interfaces, err := net.Interfaces()
	Must(t, err)
	if slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		t.Skipf("skipped outside a network namespace that has only loopback: run make %s", target)
	}
}
