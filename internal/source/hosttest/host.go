// Package hosttest builds fixture hosts: folders laid out like a Linux machine's root, for use as --host-root.
// Every change is atomic to a reader, as in sysfs, so an agent may be running meanwhile. No device event is sent.
package hosttest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// KernelRelease is the kernel of the hosts that New builds.
const KernelRelease = "6.8.0-45-generic"

// TB is the part of testing.TB that this package needs.
type TB interface {
	Helper()
	Fatalf(format string, args ...any)
	TempDir() string
}

// Host is a fixture host. All paths are relative to Root.
type Host struct {
	Root string
	t    TB
}

// Files holds contents by path. Each is written with a final newline.
type Files map[string]string

// Empty returns a host with a kernel and an operating system, but no hardware.
func Empty(t TB) *Host {
	t.Helper()
	h := &Host{Root: t.TempDir(), t: t}
	for _, dir := range []string{"sys/block", "sys/bus/pci/devices", "sys/class/net", "sys/devices", "sys/fs", "etc"} {
		h.Mkdir(dir)
	}
	h.WriteAll("", Files{
		"proc/sys/kernel/osrelease": KernelRelease,
		"proc/meminfo":              "MemTotal:       263842816 kB\nMemFree:        201326592 kB",
		"proc/swaps":                "Filename\t\t\t\tType\t\tSize\t\tUsed\t\tPriority",
		"usr/lib/os-release":        "NAME=\"Ubuntu\"\nID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"24.04\"",
	})
	h.Symlink("../usr/lib/os-release", "etc/os-release")
	return h
}

// New returns a two-socket server with an Ethernet card and an NVMe disk. It has no GPU and no InfiniBand.
func New(t TB) *Host {
	t.Helper()
	h := Empty(t)
	h.WriteAll("", Files{
		"boot/config-" + KernelRelease:                      "CONFIG_NO_HZ=y\nCONFIG_NO_HZ_IDLE=y\n# CONFIG_PREEMPT is not set\nCONFIG_HZ=1000\nCONFIG_KVM=m",
		"lib/modules/" + KernelRelease + "/modules.builtin": "kernel/fs/ext4/ext4.ko\nkernel/drivers/md/dm-mod.ko",
	})
	h.LoadModules("ice", "nvme", "overlay")
	h.WriteAll("sys/devices/virtual/dmi/id", Files{"sys_vendor": "Example Systems", "product_name": "GX-8", "bios_version": "2.4.1"})
	h.WriteAll("sys/kernel/mm/hugepages", Files{"hugepages-2048kB/nr_hugepages": "0", "hugepages-1048576kB/nr_hugepages": "0"})
	for id := range 8 {
		h.AddCPU(id, id/4, fmt.Sprintf("%d-%d", id&^1, id|1))
	}
	h.AddNUMANode(0, "0-3", 131_800_000)
	h.AddNUMANode(1, "4-7", 132_042_816)

	h.AddPCI(PCI{Address: "0000:00:00.0", Class: "0600", Vendor: "8086", Device: "09a2"})
	h.AddPCI(PCI{Address: "0000:01:00.0", Class: "0200", Vendor: "8086", Device: "159b", Driver: "ice", LinkWidth: 8})
	h.AddPCI(PCI{Address: "0000:02:00.0", Class: "0108", Vendor: "144d", Device: "a80a", Driver: "nvme", LinkWidth: 4})
	h.AddInterface(Interface{Name: "eth0", PCI: "0000:01:00.0", Speed: 25000})
	h.AddInterface(Interface{Name: "lo"})
	h.AddDisk(Disk{Name: "nvme0n1", Bytes: 1_920_383_410_176})
	return h
}

func (h *Host) must(err error) {
	h.t.Helper()
	if err != nil {
		h.t.Fatalf("fixture host: %v", err)
	}
}

// Path returns where a file of the host really is.
func (h *Host) Path(name string) string { return filepath.Join(h.Root, name) }

// Mkdir makes a directory and its parents.
func (h *Host) Mkdir(name string) {
	h.t.Helper()
	h.must(os.MkdirAll(h.Path(name), 0o755))
}

// replace has create make something aside, and moves that over name.
func (h *Host) replace(name string, create func(aside string) error) {
	h.t.Helper()
	h.Mkdir(filepath.Dir(name))
	aside := h.Path(".new-" + strings.ReplaceAll(name, "/", "-"))
	h.must(create(aside))
	h.must(os.Rename(aside, h.Path(name)))
}

// Write creates or replaces a file, and adds a final newline.
func (h *Host) Write(name, content string) {
	h.t.Helper()
	h.WriteBytes(name, []byte(content+"\n"))
}

// WriteBytes creates or replaces a file.
func (h *Host) WriteBytes(name string, content []byte) {
	h.t.Helper()
	h.replace(name, func(aside string) error { return os.WriteFile(aside, content, 0o644) })
}

// WriteAll writes files under dir.
func (h *Host) WriteAll(dir string, files Files) {
	h.t.Helper()
	for name, content := range files {
		h.Write(filepath.Join(dir, name), content)
	}
}

// Symlink makes name a link to target, in place of any file.
func (h *Host) Symlink(target, name string) {
	h.t.Helper()
	h.replace(name, func(aside string) error { return os.Symlink(target, aside) })
}

// link makes name a relative link to another path of the host, as sysfs does.
func (h *Host) link(to, name string) {
	h.t.Helper()
	target, err := filepath.Rel(filepath.Dir(name), to)
	h.must(err)
	h.Symlink(target, name)
}

// Remove deletes each file or directory, in order.
func (h *Host) Remove(names ...string) {
	h.t.Helper()
	for _, name := range names {
		h.must(os.RemoveAll(h.Path(name)))
	}
}

// Break makes a file unreadable, even to root, until repair is called.
func (h *Host) Break(name string) (repair func()) {
	h.t.Helper()
	content, err := os.ReadFile(h.Path(name))
	h.must(err)
	h.Symlink(filepath.Base(name), name)
	return func() { h.WriteBytes(name, content) }
}
