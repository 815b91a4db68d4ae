// Package devicelabel names the labels of PCI and USB devices.
package devicelabel

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"earmark.dev/earmark/internal/feature"
)

// Config chooses the devices that get labels, and the labels' names. Rules see every device.
type Config struct {
	// DeviceClassWhitelist holds the beginnings of classes.
	DeviceClassWhitelist []string `json:"deviceClassWhitelist"`
	// DeviceLabelFields are the attributes that make up a name.
	DeviceLabelFields []string `json:"deviceLabelFields"`
}

// Bus is what differs between PCI and USB.
type Bus struct {
	Name string
	// Fields are those that a name can have, in the order that it has them.
	Fields        []string
	DefaultFields []string
	ClassDigits   int
}

// Stem returns the beginning of a device's labels, such as "pci-0302_10de", if it gets any.
func (b Bus) Stem(cfg Config, device feature.Pairs) (string, bool) {
	listed := func(class string) bool { return strings.HasPrefix(device.Value("class"), strings.ToLower(class)) }
	if !slices.ContainsFunc(cfg.DeviceClassWhitelist, listed) {
		return "", false
	}
	var values []string
	for _, field := range b.fields(cfg) {
		values = append(values, device.Value(field))
	}
	return b.Name + "-" + strings.Join(values, "_"), true
}

func (b Bus) fields(cfg Config) []string {
	chosen := slices.DeleteFunc(slices.Clone(b.Fields), func(f string) bool { return !slices.Contains(cfg.DeviceLabelFields, f) })
	if len(chosen) == 0 {
		return b.DefaultFields
	}
	return chosen
}

var hexadecimal = regexp.MustCompile(`^[0-9a-fA-F]*$`)

// Warnings names the settings that will not do what was meant.
func (b Bus) Warnings(cfg Config) []string {
	var warnings []string
	for _, field := range cfg.DeviceLabelFields {
		if !slices.Contains(b.Fields, field) {
			warnings = append(warnings, fmt.Sprintf("sources.%s.deviceLabelFields: %q is not one of %s; labels are named by %s",
				b.Name, field, strings.Join(b.Fields, ", "), strings.Join(b.fields(cfg), ", ")))
		}
	}
	for _, class := range cfg.DeviceClassWhitelist {
		if len(class) > b.ClassDigits || !hexadecimal.MatchString(class) {
			warnings = append(warnings, fmt.Sprintf("sources.%s.deviceClassWhitelist: %q matches nothing: a class is %d hexadecimal digits, without 0x",
				b.Name, class, b.ClassDigits))
		}
	}
	return warnings
}
