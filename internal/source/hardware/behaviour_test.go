package hardware_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/source/hosttest"
)

func configured(t *testing.T, settings string) hardware.Config {
	cfg := hardware.DefaultConfig()
	if err := json.Unmarshal([]byte(settings), &cfg); err != nil {
		t.Fatal(err)
	}
	return cfg
}

func (r reading) labelsUnder(prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.labels)), func(l string) bool { return !strings.HasPrefix(l, prefix) })
}

func TestPodInterfacesAreLeftOut(t *testing.T) {
	h := hosttest.Empty(t)
	pods := []string{
		"veth1a2b3c4d", "vethwepl1234567", "cali0123456789a", "eni2f0bf4393d7", "gke0123456789a", "lxc0123456789ab",
		"azv0123456789a", "0123456789abcde", "0123456789ab_h", "coredns--3f2a1b", "tmp1a2b3",
	}
	for _, name := range pods {
		h.AddInterface(hosttest.Interface{Name: name})
	}
	kept := map[string]string{
		"bond0": "bond", "br-a1b2c3": "bridge", "cilium_host": "", "cni0": "bridge", "enp1s0.20": "vlan", "eth0": "",
		"flannel.1": "vxlan", "lo": "", "lxcbr0": "bridge", "tunl0": "", "veth0.20": "vlan", "vlan100": "vlan",
	}
	for name, devType := range kept {
		h.AddInterface(hosttest.Interface{Name: name, DevType: devType})
	}
	names := func(settings string) []string {
		return column(readHost(h, configured(t, settings)).features["network.virtual"], "name")
	}
	same(t, "by default", names(`{}`), slices.Sorted(maps.Keys(kept)))
	same(t, "when included", len(names(`{"network": {"includePodInterfaces": true}}`)), len(kept)+len(pods))
	same(t, "with patterns", names(`{"network": {"ignoreVirtual": ["[b-f]*", "*0"]}}`), []string{"lo"})
}

func TestLinkWidthFollowsFaultsButNotSleep(t *testing.T) {
	h := hosttest.Empty(t)
	h.AddGPUs(1)
	read := probeOf(t, h, "pci.function")
	for _, step := range []struct{ what, status, current, widest, want string }{
		{"off when first seen", "suspended", "63", "63", "/"},
		{"awake", "active", "16", "16", "16/16"},
		{"asleep on one lane", "suspended", "1", "16", "16/16"},
		{"off", "suspended", "63", "255", "16/16"},
		{"narrowed", "active", "4", "16", "4/16"},
		{"asleep while narrowed", "suspended", "0", "16", "4/16"},
		{"fallen off the bus", "active", "63", "63", "0/16"},
		{"back", "active", "16", "16", "16/16"},
		{"built into the root complex", "active", "0", "255", "/"},
	} {
		h.WriteAll(hosttest.PCIDir(hosttest.GPU(0).Address), hosttest.Files{
			"power/runtime_status": step.status, "current_link_width": step.current, "max_link_width": step.widest,
		})
		set, err := read()
		if err != nil {
			t.Fatal(err)
		}
		same(t, step.what, column(set, "current_link_width")[0]+"/"+column(set, "max_link_width")[0], step.want)
	}
}

func TestADeadDeviceStillLooksNarrowedAfterARestart(t *testing.T) {
	h := hosttest.Empty(t)
	h.AddGPUs(1)
	h.WriteAll(hosttest.PCIDir(hosttest.GPU(0).Address), hosttest.Files{"current_link_width": "63", "max_link_width": "63", "../max_link_width": "16"})
	set := readHost(h, hardware.DefaultConfig()).features["pci.function"]
	same(t, "widths", append(column(set, "current_link_width"), column(set, "max_link_width")...), []string{"0", "16"})
}

func TestLikeMachinesShareTheirFacts(t *testing.T) {
	one, other := intelServer(t), intelServer(t)
	other.Write("proc/meminfo", "MemTotal:       263839120 kB\nMemFree:        1024 kB")
	other.AddNUMANode(0, "0-3", 131_796_304)
	other.Write(hosttest.PCIDir(hosttest.GPU(0).Address)+"/current_link_speed", "2.5 GT/s PCIe")
	other.Write("sys/devices/virtual/infiniband/mlx5_0/ports/2/rate", "10 Gb/sec (4X SDR)")
	same(t, "features", readAll(other.sources()).String(), readAll(one.sources()).String())
}

func TestKernelConfigIsTheRunningKernels(t *testing.T) {
	const boot = "boot/config-" + hosttest.KernelRelease
	for name, c := range map[string]struct {
		prepare func(h *hosttest.Host, cfg *hardware.Config)
		want    string
	}{
		"a source tree of another version comes last": {want: "1000", prepare: func(h *hosttest.Host, _ *hardware.Config) {
			h.Write("usr/src/linux/.config", "CONFIG_HZ=1")
		}},
		"but is used alone": {want: "1", prepare: func(h *hosttest.Host, _ *hardware.Config) {
			h.Write("usr/src/linux/.config", "CONFIG_HZ=1")
			h.Remove(boot)
		}},
		"an absolute link stays in the host": {want: "2", prepare: func(h *hosttest.Host, _ *hardware.Config) {
			h.Write("opt/build/.config", "CONFIG_HZ=2")
			h.Symlink("/opt/build", "lib/modules/"+hosttest.KernelRelease+"/build")
		}},
		"files that can never be read are passed over": {want: "1000", prepare: func(h *hosttest.Host, cfg *hardware.Config) {
			cfg.Kernel.KconfigFile = h.Path("missing")
			h.Write("proc/config.gz", "not compressed")
			h.Mkdir("usr/lib/kernel/config-" + hosttest.KernelRelease)
			h.Write("usr/lib/ostree-boot/config-"+hosttest.KernelRelease, "")
		}},
		"the configured file is not under the host root": {want: "3", prepare: func(_ *hosttest.Host, cfg *hardware.Config) {
			elsewhere := hosttest.Empty(t)
			elsewhere.WriteBytes("config.gz", gzipped(t, "\ufeffCONFIG_HZ=3\r\n"))
			cfg.Kernel.KconfigFile = elsewhere.Path("config.gz")
		}},
	} {
		h, cfg := hosttest.New(t), hardware.DefaultConfig()
		c.prepare(h, &cfg)
		same(t, name, readHost(h, cfg).features["kernel.config"].Attributes().Value("HZ"), c.want)
	}
}

func TestBuiltInModulesOutliveTheirFile(t *testing.T) {
	h := hosttest.New(t)
	read := probeOf(t, h, "kernel.enabledmodule")
	_, _ = read()
	h.Remove("lib/modules")
	h.LoadModules("nvidia")
	set, _ := read()
	same(t, "after an upgrade", slices.Collect(set.Flags()), []string{"dm-mod", "dm_mod", "ext4", "nvidia"})
	set, _ = probeOf(t, h, "kernel.enabledmodule")()
	same(t, "never having seen the file", slices.Collect(set.Flags()), []string{"nvidia"})
}

func TestOSReleaseIsReadAfreshByPath(t *testing.T) {
	h := hosttest.Empty(t)
	read := probeOf(t, h, "system.osrelease")
	state := func() string {
		set, err := read()
		return fmt.Sprint(set.Attributes().Value("VERSION_ID"), " ", set != nil, err != nil)
	}
	same(t, "at first", state(), "24.04 true false")
	h.Write("usr/lib/os-release", "\ufeffVERSION_ID='26.04'\r")
	same(t, "upgraded", state(), "26.04 true false")
	h.Remove("etc/os-release")
	same(t, "only in /usr/lib", state(), "26.04 true false")
	h.Remove("usr/lib/os-release")
	h.Symlink("/nix/store/os-release", "etc/os-release")
	same(t, "linked to what is not mounted", state(), " false true")
	h.Remove("etc/os-release")
	h.Write("etc/hostname", "node-1")
	same(t, "absent", state(), " false false")
}

func TestLabelSettings(t *testing.T) {
	server, desktop := intelServer(t), usbDesktop(t)
	for _, c := range []struct {
		on               machine
		settings, prefix string
		want             string
	}{
		{server, `{"cpu": {"cpuid": {"attributeWhitelist": ["SSE2"]}}}`, "cpu-cpuid", "cpu-cpuid.AVX10_VERSION cpu-cpuid.SSE2"},
		{server, `{"cpu": {"cpuid": {"attributeBlacklist": ["SSE"]}}}`, "cpu-cpuid.SSE", "cpu-cpuid.SSE2 cpu-cpuid.SSE3 cpu-cpuid.SSE4 cpu-cpuid.SSE42"},
		{server, `{"pci": {"deviceClassWhitelist": ["0B"], "deviceLabelFields": ["device", "vendor"]}}`, "pci", "pci-8086_4940.present pci-8086_4940.sriov.capable"},
		{server, `{"pci": {"deviceClassWhitelist": ["0302"], "deviceLabelFields": ["maker"]}}`, "pci", "pci-0302_10de.present"},
		{desktop, `{"usb": {"deviceClassWhitelist": ["03"], "deviceLabelFields": ["serial", "vendor"]}}`, "usb", "usb-0764_UPS0001.present"},
		{desktop, `{"fake": {"labels": {"extra": "1"}}}`, "fake", "fake-extra fake-fakefeature1 fake-fakefeature2 fake-fakefeature3"},
	} {
		r := readAll(hardware.SourcesOn(c.on.processor, c.on.Root, "", configured(t, c.settings)))
		same(t, c.settings, strings.Join(r.labelsUnder(c.prefix), " "), c.want)
	}

	server.WriteBytes("proc/config.gz", gzipped(t, "CONFIG_A=m\nCONFIG_B=\"y\"\nCONFIG_C=250\n"))
	r := readHost(server.Host, configured(t, `{"kernel": {"configOpts": ["A", "B", "C", "D"]}}`))
	maps.DeleteFunc(r.labels, func(name, _ string) bool { return !strings.HasPrefix(name, "kernel-config.") })
	same(t, "kernel options", r.labels, map[string]string{"kernel-config.A": "true", "kernel-config.B": "y", "kernel-config.C": "250"})
}

func TestUSBSerialsCanBeLimited(t *testing.T) {
	h := usbDesktop(t).Host
	for list, want := range map[string]string{`["*"]`: ",C270A1,UPS0001,UPS0001", `["046D"]`: ",C270A1,,", `["0764:0501"]`: ",,UPS0001,UPS0001", `[]`: ",,,"} {
		r := readHost(h, configured(t, `{"usb": {"serials": `+list+`}}`))
		same(t, list, strings.Join(column(r.features["usb.device"], "serial"), ","), want)
	}
}

func TestConfiguredFakeInstancesReplaceTheDefaults(t *testing.T) {
	h := hosttest.Empty(t)
	same(t, "default", column(readHost(h, hardware.DefaultConfig()).features["fake.instance"], "attr_3"), []string{"10", "100", ""})
	set := readHost(h, configured(t, `{"fake": {"instanceFeatures": [{"name": "x"}]}}`)).features["fake.instance"]
	same(t, "configured", set.Instances()[0].Map(), map[string]string{"name": "x"})
}

func TestWarningsNameTheSetting(t *testing.T) {
	same(t, "defaults", len(hardware.DefaultConfig().Warnings()), 0)
	for settings, want := range map[string]string{
		`{"pci": {"deviceLabelFields": ["maker"]}}`:                 `sources.pci.deviceLabelFields: "maker"`,
		`{"pci": {"deviceClassWhitelist": ["0x03"]}}`:               `sources.pci.deviceClassWhitelist: "0x03"`,
		`{"usb": {"deviceClassWhitelist": ["0e01"]}}`:               `sources.usb.deviceClassWhitelist: "0e01"`,
		`{"usb": {"serials": ["ups"]}}`:                             `sources.usb.serials: "ups"`,
		`{"usb": {"serials": [], "deviceLabelFields": ["serial"]}}`: `sources.usb.deviceLabelFields: "serial"`,
		`{"kernel": {"configOpts": ["CONFIG_X"]}}`:                  `sources.kernel.configOpts: "CONFIG_X"`,
		`{"kernel": {"kconfigFile": "testdata/missing"}}`:           `sources.kernel.kconfigFile: open testdata/missing`,
		`{"network": {"ignoreVirtual": ["tap["]}}`:                  `sources.network.ignoreVirtual: "tap["`,
	} {
		if got := configured(t, settings).Warnings(); len(got) != 1 || !strings.HasPrefix(got[0], want) {
			t.Errorf("%s: got %q, want one warning that begins %s", settings, got, want)
		}
	}
}
