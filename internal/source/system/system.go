// Package system discovers the node's name, its operating system and its firmware's description of it.
package system

import (
	"errors"
	"io/fs"
	"regexp"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hostfs"
)

// New returns the system source.
func New(root hostfs.Root, nodeName string) source.Source {
	name := func() (*feature.Set, error) { return feature.Attributes(map[string]string{"nodename": nodeName}), nil }
	return source.Of("system",
		source.Single{Name: "system.dmiid", Read: root.Reader(dmi), Refresh: source.Once},
		source.Single{Name: "system.name", Read: name, Refresh: source.Once},
		source.Single{Name: "system.osrelease", Read: root.Reader(osRelease)}.
			LabelAttributes("system-os_release.", "ID", "VERSION_ID", "VERSION_ID.major", "VERSION_ID.minor"),
	)
}

func dmi(host hostfs.Dir) *feature.Set {
	attributes := map[string]string{}
	host.Copy(attributes, "sys/devices/virtual/dmi/id/",
		"bios_date", "bios_vendor", "bios_version",
		"board_asset_tag", "board_name", "board_vendor", "board_version",
		"chassis_asset_tag", "chassis_type", "chassis_vendor", "chassis_version",
		"product_family", "product_name", "product_sku", "product_version", "sys_vendor")
	if len(attributes) == 0 {
		return nil
	}
	return feature.Attributes(attributes)
}

// osRelease looks where os-release(5) says to, by path each time, so that it sees an upgrade.
func osRelease(host hostfs.Dir) *feature.Set {
	const etc, lib = "etc/os-release", "usr/lib/os-release"
	for _, name := range []string{etc, lib} {
		content, err := host.Try(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		host.Fail(err)
		attributes := parseOSRelease(hostfs.Decode(content))
		if len(attributes) == 0 {
			host.Failf(name, "no line sets a variable")
		}
		return feature.Attributes(attributes)
	}
	if !host.Exists(etc) && host.Link(etc) != "" {
		host.Failf(etc, "the target of this link is not under the host root")
	}
	return nil
}

var (
	assignment    = regexp.MustCompile(`^(\w+)=(.+)$`)
	dottedVersion = regexp.MustCompile(`^(\d+)(?:\.(\d+))?(?:\..*)?$`)
)

func parseOSRelease(text string) map[string]string {
	attributes := map[string]string{}
	for line := range strings.Lines(text) {
		if m := assignment.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
			attributes[m[1]] = strings.Trim(m[2], `"'`)
		}
	}
	if m := dottedVersion.FindStringSubmatch(attributes["VERSION_ID"]); m != nil {
		attributes["VERSION_ID.major"] = m[1]
		if m[2] != "" {
			attributes["VERSION_ID.minor"] = m[2]
		}
	}
	return attributes
}
