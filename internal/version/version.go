// Package version tells which build of Earmark is running.
package version

import "runtime/debug"

var stamp string //nolint:gochecknoglobals // The linker sets it in release builds.

// String returns the stamped version, else the one that the Go toolchain recorded, else "devel".
func String() string {
	if stamp != "" {
		return stamp
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
