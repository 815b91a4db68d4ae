package kernel

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source/hostfs"
)

const configLabel = "kernel-config."

var errNotConfig = errors.New("not a kernel configuration")

// buildOptions reads kernel.config.
type buildOptions struct {
	Config
	// quoted holds the options whose value is the string "y" or "m", which the feature cannot tell from y or m.
	quoted []string
}

// configPaths lists the places to look. The one that may describe another kernel comes last.
func configPaths(release string) []string {
	return []string{
		"proc/config.gz",
		"usr/src/linux-" + release + "/.config",
		"usr/src/linux-rt-" + release + "/.config",
		"usr/lib/modules/" + release + "/config",
		"usr/lib/ostree-boot/config-" + release,
		"usr/lib/kernel/config-" + release,
		"usr/src/linux-headers-" + release + "/.config",
		"lib/modules/" + release + "/build/.config",
		"usr/src/linux-rt-headers-" + release + "/.config",
		"boot/config-" + release,
		"usr/src/linux/.config",
	}
}

func (b *buildOptions) read(host hostfs.Dir) *feature.Set {
	var unusable error
	// try returns nil to go on to the next file. That is safe only if this one would fail the same way next time:
	// otherwise the answer would depend on luck.
	try := func(name string, read func(string) ([]byte, error)) *feature.Set {
		set, err := b.load(name, read)
		switch {
		case err == nil, errors.Is(err, fs.ErrNotExist):
		case isLasting(err):
			unusable = cmp.Or(unusable, err)
		default:
			host.Fail(err)
		}
		return set
	}
	if b.KconfigFile != "" {
		if set := try(b.KconfigFile, os.ReadFile); set != nil {
			return set
		}
	}
	for _, name := range configPaths(release(host)) {
		if set := try(name, host.Try); set != nil {
			return set
		}
	}
	host.Fail(unusable)
	return nil
}

func isLasting(err error) bool {
	return slices.ContainsFunc(
		[]error{fs.ErrPermission, syscall.EISDIR, syscall.ENOTDIR, syscall.ELOOP, syscall.EFBIG, errNotConfig},
		func(lasting error) bool { return errors.Is(err, lasting) })
}

func (b *buildOptions) load(name string, read func(string) ([]byte, error)) (*feature.Set, error) {
	content, err := read(name)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(name, ".gz") {
		if content, err = gunzip(content); err != nil {
			return nil, fmt.Errorf("%s: %w: %w", name, errNotConfig, err)
		}
	}
	options, quoted := parseConfig(hostfs.Decode(content))
	if len(options) == 0 {
		return nil, fmt.Errorf("%s: %w: no line sets a CONFIG_ option", name, errNotConfig)
	}
	b.quoted = quoted
	return feature.Attributes(options), nil
}

func gunzip(compressed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(r, hostfs.MaxFileSize+1))
	if len(content) > hostfs.MaxFileSize {
		return nil, syscall.EFBIG
	}
	return content, err
}

func parseConfig(text string) (options map[string]string, quoted []string) {
	options = map[string]string{}
	for line := range strings.Lines(text) {
		setting, isOption := strings.CutPrefix(strings.TrimSpace(line), "CONFIG_")
		name, value, isSet := strings.Cut(setting, "=")
		if !isOption || !isSet || name == "" {
			continue
		}
		options[name] = strings.Trim(value, `"`)
		if value == `"y"` || value == `"m"` {
			quoted = append(quoted, name)
		}
	}
	return options, quoted
}

func (b *buildOptions) labels(s *feature.Set) map[string]string {
	labels := map[string]string{}
	for _, name := range b.ConfigOpts {
		value, ok := s.Attributes().Get(name)
		if !ok {
			continue
		}
		if (value == "y" || value == "m") && !slices.Contains(b.quoted, name) {
			value = "true"
		}
		labels[configLabel+name] = value
	}
	return labels
}

// Warnings names the settings that will not do what was meant.
func (c Config) Warnings() []string {
	var warnings []string
	if c.KconfigFile != "" {
		if _, err := new(buildOptions).load(c.KconfigFile, os.ReadFile); err != nil {
			warnings = append(warnings, fmt.Sprintf("sources.kernel.kconfigFile: %v; looking in the usual places", err))
		}
	}
	for _, name := range c.ConfigOpts {
		if short, ok := strings.CutPrefix(name, "CONFIG_"); ok {
			warnings = append(warnings, fmt.Sprintf("sources.kernel.configOpts: %q matches no option; write %q", name, short))
		}
	}
	return warnings
}
