// Package usb discovers USB devices.
package usb

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/devicelabel"
	"earmark.dev/earmark/internal/source/hostfs"
)

// classPerInterface is the class of a device whose interfaces each have their own.
const classPerInterface = "00"

// Config is sources.usb.
type Config struct {
	// DeviceClassWhitelist and DeviceLabelFields are as in devicelabel.Config.
	DeviceClassWhitelist []string `json:"deviceClassWhitelist"`
	DeviceLabelFields    []string `json:"deviceLabelFields"`
	// Serials limits the serial numbers that are read to devices named "vendor" or "vendor:device". "*" is all.
	Serials []string `json:"serials"`
}

func bus() devicelabel.Bus {
	return devicelabel.Bus{
		Name:          "usb",
		Fields:        []string{"class", "vendor", "device", "serial"},
		DefaultFields: []string{"class", "vendor", "device"},
		ClassDigits:   2,
	}
}

// DefaultConfig labels the classes that accelerators and cameras use. It reads every serial number, because rules
// that tell two like devices apart depend on them.
func DefaultConfig() Config {
	return Config{
		DeviceClassWhitelist: []string{"0e", "ef", "fe", "ff"},
		DeviceLabelFields:    bus().DefaultFields,
		Serials:              []string{"*"},
	}
}

func (c Config) naming() devicelabel.Config {
	return devicelabel.Config{DeviceClassWhitelist: c.DeviceClassWhitelist, DeviceLabelFields: c.DeviceLabelFields}
}

var serialsEntry = regexp.MustCompile(`^(?i:\*|[0-9a-f]{4}(:[0-9a-f]{4})?)$`)

// Warnings names the settings that will not do what was meant.
func (c Config) Warnings() []string {
	warnings := bus().Warnings(c.naming())
	for _, entry := range c.Serials {
		if !serialsEntry.MatchString(entry) {
			warnings = append(warnings, fmt.Sprintf(`sources.usb.serials: %q matches nothing: write "*", a vendor such as "0764", or "0764:0501"`, entry))
		}
	}
	if len(c.Serials) == 0 && slices.Contains(c.DeviceLabelFields, "serial") {
		warnings = append(warnings, `sources.usb.deviceLabelFields: "serial" will be blank, because sources.usb.serials is empty`)
	}
	return warnings
}

// New returns the usb source.
func New(root hostfs.Root, cfg Config) source.Source {
	return source.Of("usb", source.Single{
		Name: "usb.device", Read: root.Reader(cfg.devices), Subsystems: []string{"usb"},
		Labels: cfg.labels, LabelPrefixes: []string{"usb-"},
	})
}

func (c Config) devices(host hostfs.Dir) *feature.Set {
	instances, _ := hostfs.Scan(host, "sys/bus/usb/devices", c.device)
	return feature.Instances(instances...)
}

func (c Config) device(_ string, device hostfs.Dir) []map[string]string {
	product, ok := device.Text("idProduct")
	if !ok {
		return nil // an interface
	}
	vendor := device.Value("idVendor")
	attributes := map[string]string{"class": device.Value("bDeviceClass"), "vendor": vendor, "device": product}
	if slices.ContainsFunc(c.Serials, func(entry string) bool {
		return entry == "*" || strings.EqualFold(entry, vendor) || strings.EqualFold(entry, vendor+":"+product)
	}) {
		attributes["serial"] = device.Value("serial")
	}
	maps.DeleteFunc(attributes, func(_, value string) bool { return value == "" })
	if attributes["class"] != classPerInterface {
		return []map[string]string{attributes}
	}

	var instances []map[string]string
	for _, name := range device.Names() {
		if !strings.Contains(name, ":") { // Interfaces are named like 1-2:1.0.
			continue
		}
		if class, ok := device.Text(name + "/bInterfaceClass"); ok {
			instance := maps.Clone(attributes)
			instance["class"] = class
			instances = append(instances, instance)
		}
	}
	return instances
}

func (c Config) labels(s *feature.Set) map[string]string {
	labels, usb := map[string]string{}, bus()
	for _, device := range s.Instances() {
		if stem, ok := usb.Stem(c.naming(), device); ok {
			labels[stem+".present"] = "true"
		}
	}
	return labels
}
