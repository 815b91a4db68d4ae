// Package pci discovers PCI devices.
package pci

import (
	"regexp"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/devicelabel"
	"earmark.dev/earmark/internal/source/hostfs"
)

const busDevices = "sys/bus/pci/devices"

// Config is sources.pci.
type Config devicelabel.Config

func bus() devicelabel.Bus {
	return devicelabel.Bus{
		Name:          "pci",
		Fields:        []string{"class", "vendor", "device", "subsystem_vendor", "subsystem_device"},
		DefaultFields: []string{"class", "vendor"},
		ClassDigits:   4,
	}
}

// DefaultConfig labels display controllers, co-processors and accelerators.
func DefaultConfig() Config {
	return Config{DeviceClassWhitelist: []string{"03", "0b40", "12"}, DeviceLabelFields: bus().DefaultFields}
}

// Warnings names the settings that will not do what was meant.
func (c Config) Warnings() []string { return bus().Warnings(devicelabel.Config(c)) }

// New returns the pci source.
func New(root hostfs.Root, cfg Config) source.Source {
	return source.Of("pci",
		source.Single{
			Name: "pci.device", Read: root.Reader(devices), Subsystems: []string{"pci"},
			Labels: cfg.labels, LabelPrefixes: []string{"pci-"},
		},
		source.Single{Name: "pci.function", Read: root.Reader(new(functions).read), Subsystems: []string{"pci"}},
	)
}

func devices(host hostfs.Dir) *feature.Set {
	return host.Instances(busDevices, func(_ string, device hostfs.Dir) map[string]string {
		attributes := identify(device, bus().Fields...)
		if attributes != nil {
			device.Copy(attributes, "", "sriov_totalvfs", "iommu_group/type", "iommu/intel-iommu/version")
		}
		return attributes
	})
}

var modalias = regexp.MustCompile(`^pci:v0000(?P<vendor>\w{4})d0000(?P<device>\w{4})` +
	`sv0000(?P<subsystem_vendor>\w{4})sd0000(?P<subsystem_device>\w{4})bc(?P<class>\w{2}sc\w{2})`)

var hexID = regexp.MustCompile(`^[0-9a-fA-F]{4,}$`)

// identify returns the named IDs, or nil if the device lacks one.
func identify(device hostfs.Dir, fields ...string) map[string]string {
	ids := map[string]string{}
	for _, field := range fields {
		text, ok := device.Text(field)
		if !ok {
			// Some copies of sysfs keep only this file, which repeats every ID.
			alias := modalias.FindStringSubmatch(device.Value("modalias"))
			if alias == nil {
				return nil
			}
			text = strings.ToLower(strings.Replace(alias[modalias.SubexpIndex(field)], "sc", "", 1))
		}
		id := strings.TrimPrefix(text, "0x")
		if !hexID.MatchString(id) {
			device.Failf(field, "%q is not a PCI ID", text)
			return nil
		}
		ids[field] = id[:4] // A class goes on with its programming interface.
	}
	return ids
}

func (c Config) labels(s *feature.Set) map[string]string {
	labels, pci := map[string]string{}, bus()
	for _, device := range s.Instances() {
		stem, ok := pci.Stem(devicelabel.Config(c), device)
		if !ok {
			continue
		}
		labels[stem+".present"] = "true"
		if _, ok := device.Get("sriov_totalvfs"); ok {
			labels[stem+".sriov.capable"] = "true"
		}
	}
	return labels
}
