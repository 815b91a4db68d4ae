// Package hardware assembles the sources that read a host.
package hardware

import (
	"cmp"
	"slices"

	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/cpu"
	"earmark.dev/earmark/internal/source/fake"
	"earmark.dev/earmark/internal/source/hostfs"
	"earmark.dev/earmark/internal/source/infiniband"
	"earmark.dev/earmark/internal/source/kernel"
	"earmark.dev/earmark/internal/source/memory"
	"earmark.dev/earmark/internal/source/network"
	"earmark.dev/earmark/internal/source/numa"
	"earmark.dev/earmark/internal/source/pci"
	"earmark.dev/earmark/internal/source/storage"
	"earmark.dev/earmark/internal/source/system"
	"earmark.dev/earmark/internal/source/usb"
)

// Config is these sources' part of "sources" in the worker configuration. Decode into DefaultConfig.
type Config struct {
	CPU     cpu.Config     `json:"cpu"`
	Fake    fake.Config    `json:"fake"`
	Kernel  kernel.Config  `json:"kernel"`
	Network network.Config `json:"network"`
	PCI     pci.Config     `json:"pci"`
	USB     usb.Config     `json:"usb"`
}

// DefaultConfig gives NFD's labels.
func DefaultConfig() Config {
	return Config{
		CPU:    cpu.DefaultConfig(),
		Fake:   fake.DefaultConfig(),
		Kernel: kernel.DefaultConfig(),
		PCI:    pci.DefaultConfig(),
		USB:    usb.DefaultConfig(),
	}
}

// Warnings names the settings that will not do what was meant, each by its full key.
func (c Config) Warnings() []string {
	return slices.Concat(c.Kernel.Warnings(), c.Network.Warnings(), c.PCI.Warnings(), c.USB.Warnings())
}

// Sources returns the sources of the host under root, in name order. It reads no file.
func Sources(root, nodeName string, cfg Config) []source.Source {
	return SourcesOn(cpu.Native(), root, nodeName, cfg)
}

// SourcesOn is Sources for a host with another processor than this one.
func SourcesOn(processor cpu.Processor, root, nodeName string, cfg Config) []source.Source {
	host := hostfs.Root(cmp.Or(root, "/"))
	return []source.Source{
		cpu.New(host, processor, cfg.CPU),
		fake.New(cfg.Fake),
		infiniband.New(host),
		kernel.New(host, cfg.Kernel),
		memory.New(host),
		network.New(host, cfg.Network),
		numa.New(host),
		pci.New(host, cfg.PCI),
		storage.New(host),
		system.New(host, nodeName),
		usb.New(host, cfg.USB),
	}
}
