// Package kernel discovers the running kernel: its version, build options and modules.
package kernel

import (
	"regexp"
	"strconv"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hostfs"
)

// Config is sources.kernel.
type Config struct {
	// KconfigFile is tried first for the build options. It is not under the host root.
	KconfigFile string `json:"kconfigFile,omitempty"`
	// ConfigOpts are the build options that become labels.
	ConfigOpts []string `json:"configOpts"`
}

// DefaultConfig labels the options that concern latency.
func DefaultConfig() Config {
	return Config{ConfigOpts: []string{"NO_HZ", "NO_HZ_IDLE", "NO_HZ_FULL", "PREEMPT"}}
}

// New returns the kernel source.
func New(root hostfs.Root, cfg Config) source.Source {
	options, modules := &buildOptions{Config: cfg}, &enabledModules{}
	return source.Of("kernel",
		source.Single{
			Name: "kernel.config", Read: root.Reader(options.read), Refresh: source.Once,
			Labels: options.labels, LabelPrefixes: []string{configLabel},
		},
		source.Single{Name: "kernel.enabledmodule", Read: root.Reader(modules.read), Subsystems: []string{"module"}},
		source.Single{Name: "kernel.kvm", Read: root.Reader(kvm), Subsystems: []string{"misc"}},
		source.Single{Name: "kernel.loadedmodule", Read: root.Reader(loadedModules), Subsystems: []string{"module"}},
		source.Single{Name: "kernel.selinux", Read: root.Reader(selinux)}.
			LabelIf(map[string]source.Test{"kernel-selinux.enabled": source.Has("enabled", "true")}),
		source.Single{Name: "kernel.version", Read: root.Reader(version), Refresh: source.Once}.
			LabelAttributes("kernel-version."),
	)
}

func enabled(on bool) *feature.Set {
	return feature.Attributes(map[string]string{"enabled": strconv.FormatBool(on)})
}

func kvm(host hostfs.Dir) *feature.Set { return enabled(host.Exists("sys/devices/virtual/misc/kvm")) }

func selinux(host hostfs.Dir) *feature.Set {
	if !host.Exists("sys/fs") {
		return nil
	}
	return enabled(strings.HasPrefix(host.Value("sys/fs/selinux/enforce"), "1"))
}

func release(host hostfs.Dir) string { return host.Required("proc/sys/kernel/osrelease") }

func version(host hostfs.Dir) *feature.Set { return feature.Attributes(parseVersion(release(host))) }

var (
	unsafeCharacter = regexp.MustCompile(`[^-A-Za-z0-9_.]`)
	leadingNumbers  = regexp.MustCompile(`^(\d+)(?:\.(\d+))?(?:\.(\d+))?`)
)

func parseVersion(release string) map[string]string {
	full := strings.Trim(unsafeCharacter.ReplaceAllString(release, "_"), "-_.")
	attributes := map[string]string{"full": full}
	if m := leadingNumbers.FindStringSubmatch(full); m != nil {
		attributes["major"], attributes["minor"], attributes["revision"] = m[1], m[2], m[3]
	}
	return attributes
}
