package hosttest

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

// PCI is a PCI function. IDs are four hexadecimal digits.
type PCI struct {
	Address, Class, Vendor, Device string
	Driver                         string
	NUMANode                       int
	// LinkWidth is both the maximum and the current width. Zero is no link.
	LinkWidth int
	// TotalVFs above zero makes the device capable of SR-IOV.
	TotalVFs int
	// PhysicalFunction is the address of the device that this is a virtual function of.
	PhysicalFunction string
}

// GPU returns the nth NVIDIA H100 of a server, from 0: class 0302, vendor 10de, device 2330, on 16 lanes.
func GPU(n int) PCI {
	return PCI{
		Address: fmt.Sprintf("0000:%02x:00.0", 0x18+n), Class: "0302", Vendor: "10de", Device: "2330",
		Driver: "nvidia", NUMANode: n / 4 % 2, LinkWidth: 16,
	}
}

// PCIDir is the directory of a PCI device's files.
func PCIDir(address string) string { return "sys/devices/pci0000:00/" + address }

// AddPCI plugs a device in.
func (h *Host) AddPCI(d PCI) {
	h.t.Helper()
	dir := PCIDir(d.Address)
	files := Files{
		"class": "0x" + d.Class + "00", "vendor": "0x" + d.Vendor, "device": "0x" + d.Device,
		"subsystem_vendor": "0x" + d.Vendor, "subsystem_device": "0x0001", "numa_node": strconv.Itoa(d.NUMANode),
	}
	if d.LinkWidth > 0 {
		files["max_link_width"], files["current_link_width"] = strconv.Itoa(d.LinkWidth), strconv.Itoa(d.LinkWidth)
	}
	if d.TotalVFs > 0 {
		files["sriov_totalvfs"], files["sriov_numvfs"] = strconv.Itoa(d.TotalVFs), "0"
	}
	h.WriteAll(dir, files)
	if d.Driver != "" {
		h.Mkdir("sys/bus/pci/drivers/" + d.Driver)
		h.link("sys/bus/pci/drivers/"+d.Driver, dir+"/driver")
	}
	if d.PhysicalFunction != "" {
		h.link(PCIDir(d.PhysicalFunction), dir+"/physfn")
	}
	h.link(dir, "sys/bus/pci/devices/"+d.Address)
}

// AddGPUs plugs in GPU(0) to GPU(count-1).
func (h *Host) AddGPUs(count int) {
	h.t.Helper()
	for n := range count {
		h.AddPCI(GPU(n))
	}
}

// RemovePCI takes a device off the bus.
func (h *Host) RemovePCI(address string) {
	h.t.Helper()
	h.Remove("sys/bus/pci/devices/"+address, PCIDir(address))
}

// SetLinkWidth changes the current width of a device's link.
func (h *Host) SetLinkWidth(address string, lanes int) {
	h.t.Helper()
	h.Write(PCIDir(address)+"/current_link_width", strconv.Itoa(lanes))
}

func vfAddress(n int) string { return fmt.Sprintf("0001:%02x:%02x.%d", n>>8, n>>3&31, n&7) }

// AddVFs gives a device virtual functions, in a PCI domain of their own.
func (h *Host) AddVFs(physical PCI, count int) {
	h.t.Helper()
	for n := range count {
		h.AddPCI(PCI{
			Address: vfAddress(n), Class: physical.Class, Vendor: physical.Vendor,
			Device: "1889", Driver: "vfio-pci", NUMANode: physical.NUMANode, PhysicalFunction: physical.Address,
		})
	}
	h.Write(PCIDir(physical.Address)+"/sriov_numvfs", strconv.Itoa(count))
}

// Interface is a network interface that is up.
type Interface struct {
	Name string
	// PCI is the address of its device. Without one it is virtual.
	PCI string
	// DevType is "vlan", "bridge" or "bond", or empty for a card or a veth.
	DevType string
	// Speed is in Mb/s. Zero is none.
	Speed int
}

// AddInterface adds a network interface.
func (h *Host) AddInterface(i Interface) {
	h.t.Helper()
	dir := "sys/devices/virtual/net/" + i.Name
	if i.PCI != "" {
		dir = PCIDir(i.PCI) + "/net/" + i.Name
		h.link(PCIDir(i.PCI), dir+"/device")
	}
	files := Files{"operstate": "up", "mtu": "1500", "uevent": "INTERFACE=" + i.Name}
	if i.DevType != "" {
		files["uevent"] = "DEVTYPE=" + i.DevType + "\n" + files["uevent"]
	}
	if i.Speed > 0 {
		files["speed"] = strconv.Itoa(i.Speed)
	}
	h.WriteAll(dir, files)
	h.link(dir, "sys/class/net/"+i.Name)
}

// RemoveInterface removes a network interface.
func (h *Host) RemoveInterface(name string) {
	h.t.Helper()
	h.Remove("sys/class/net/"+name, "sys/devices/virtual/net/"+name)
}

// AddInfiniBand adds an adapter, such as "mlx5_0", with ports numbered from 1 that are active at 400 Gb/s.
func (h *Host) AddInfiniBand(device string, ports int) {
	h.t.Helper()
	for port := 1; port <= ports; port++ {
		h.WriteAll(portDir(device, port), Files{"link_layer": "InfiniBand", "rate": "400 Gb/sec (4X NDR)"})
		h.SetPortActive(device, port, true)
	}
	h.link(adapterDir(device), "sys/class/infiniband/"+device)
}

func adapterDir(device string) string { return "sys/devices/virtual/infiniband/" + device }

func portDir(device string, port int) string {
	return adapterDir(device) + "/ports/" + strconv.Itoa(port)
}

// SetPortActive brings an InfiniBand port up or down.
func (h *Host) SetPortActive(device string, port int, active bool) {
	h.t.Helper()
	state := "1: DOWN"
	if active {
		state = "4: ACTIVE"
	}
	h.Write(portDir(device, port)+"/state", state)
}

// RemoveInfiniBand removes an adapter.
func (h *Host) RemoveInfiniBand(device string) {
	h.t.Helper()
	h.Remove("sys/class/infiniband/"+device, adapterDir(device))
}

// Disk is a block device.
type Disk struct {
	Name       string
	Bytes      int64
	Rotational bool
}

// AddDisk adds a block device.
func (h *Host) AddDisk(d Disk) {
	h.t.Helper()
	dir, rotational := "sys/devices/virtual/block/"+d.Name, "0"
	if d.Rotational {
		rotational = "1"
	}
	h.WriteAll(dir, Files{
		"size": strconv.FormatInt(d.Bytes/512, 10), "queue/rotational": rotational,
		"queue/dax": "0", "queue/nr_zones": "0", "queue/zoned": "none",
	})
	h.link(dir, "sys/block/"+d.Name)
}

// USB is a USB device.
type USB struct {
	// Port is where it is plugged in, such as "1-2".
	Port, Vendor, Device, Serial string
	// Class is empty if each of the interfaces has its own.
	Class            string
	InterfaceClasses []string
}

// AddUSB plugs a device in.
func (h *Host) AddUSB(d USB) {
	h.t.Helper()
	dir := "sys/devices/platform/usb1/" + d.Port
	files := Files{"idVendor": d.Vendor, "idProduct": d.Device, "bDeviceClass": cmp.Or(d.Class, "00")}
	if d.Serial != "" {
		files["serial"] = d.Serial
	}
	h.WriteAll(dir, files)
	for n, class := range d.InterfaceClasses {
		name := fmt.Sprintf("%s:1.%d", d.Port, n)
		h.Write(dir+"/"+name+"/bInterfaceClass", class)
		h.link(dir+"/"+name, "sys/bus/usb/devices/"+name)
	}
	h.link(dir, "sys/bus/usb/devices/"+d.Port)
}

// CPUDir is the directory of a CPU's files.
func CPUDir(id int) string { return "sys/devices/system/cpu/cpu" + strconv.Itoa(id) }

// AddCPU adds an online CPU. siblings lists the threads of its core, such as "0-1".
func (h *Host) AddCPU(id, socket int, siblings string) {
	h.t.Helper()
	h.WriteAll(CPUDir(id)+"/topology", Files{"physical_package_id": strconv.Itoa(socket), "thread_siblings_list": siblings})
	h.link(CPUDir(id), "sys/bus/cpu/devices/cpu"+strconv.Itoa(id))
}

// AddNUMANode adds or changes a NUMA node.
func (h *Host) AddNUMANode(id int, cpus string, memoryKiB int64) {
	h.t.Helper()
	name := "node" + strconv.Itoa(id)
	h.WriteAll("sys/devices/system/node/"+name, Files{"cpulist": cpus, "meminfo": fmt.Sprintf("Node %d MemTotal:  %d kB", id, memoryKiB)})
	h.link("sys/devices/system/node/"+name, "sys/bus/node/devices/"+name)
}

// LoadModules sets the list of loaded kernel modules.
func (h *Host) LoadModules(names ...string) {
	h.t.Helper()
	var lines []string
	for _, name := range names {
		lines = append(lines, name+" 16384 0 - Live 0x0000000000000000")
	}
	h.Write("proc/modules", strings.Join(lines, "\n"))
}
