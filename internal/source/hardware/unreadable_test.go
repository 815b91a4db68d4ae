package hardware_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/source/hosttest"
)

// Whichever file fails, each feature is either as before or unreadable: never absent, and never partial.
func TestAnUnreadableFileChangesNoAnswer(t *testing.T) {
	for name, build := range machines() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := build(t)
			before, noticed := readAll(m.sources()), 0
			for _, file := range regularFiles(t, m.Root) {
				repair := m.Break(file)
				after := readAll(m.sources())
				repair()
				for feature, want := range before.features {
					if err := after.unreadable[feature]; err != nil {
						noticed++
						if !strings.Contains(err.Error(), filepath.Base(file)) {
							t.Errorf("the error for %s does not name it: %v", file, err)
						}
					} else if !after.features[feature].Equal(want) {
						t.Errorf("%s changed when %s was unreadable", feature, file)
					}
				}
			}
			if noticed == 0 {
				t.Error("no broken file made a feature unreadable")
			}
		})
	}
}

func regularFiles(t *testing.T, root string) (files []string) {
	err := fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files = append(files, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestAMissingMountIsNotMissingHardware(t *testing.T) {
	for _, mount := range []string{"sys", "proc"} {
		for _, leaveEmpty := range []bool{false, true} {
			m := intelServer(t)
			before := readAll(m.sources())
			m.Remove(mount)
			if leaveEmpty {
				m.Mkdir(mount)
			}
			after := readAll(m.sources())
			for name, want := range before.features {
				if after.unreadable[name] == nil && !after.features[name].Equal(want) {
					t.Errorf("%s changed without /%s", name, mount)
				}
			}
			if len(after.unreadable) == 0 {
				t.Errorf("nothing was unreadable without /%s", mount)
			}
		}
	}
}

func TestOneBadAttributeFailsOnlyItsFeatures(t *testing.T) {
	m := intelServer(t)
	m.Break(hosttest.PCIDir(sriovCard().Address) + "/sriov_totalvfs")
	same(t, "unreadable", slices.Sorted(maps.Keys(readAll(m.sources()).unreadable)), []string{"network.device", "pci.device"})
}

func TestTruncatedFilesAreUnreadable(t *testing.T) {
	for file, name := range map[string]string{
		hosttest.PCIDir(hosttest.GPU(0).Address) + "/vendor":             "pci.device",
		hosttest.PCIDir(hosttest.GPU(0).Address) + "/current_link_width": "pci.function",
		"sys/devices/virtual/infiniband/mlx5_0/ports/1/state":            "infiniband.port",
		"proc/sys/kernel/osrelease":                                      "kernel.version",
		"proc/meminfo":                                                   "memory.total",
		"usr/lib/os-release":                                             "system.osrelease",
	} {
		m := intelServer(t)
		m.Write(file, "")
		if readAll(m.sources()).unreadable[name] == nil {
			t.Errorf("%s was read from an empty %s", name, file)
		}
	}
}

func TestAnIDThatIsNotHexIsUnreadable(t *testing.T) {
	m := intelServer(t)
	m.Write(hosttest.PCIDir(hosttest.GPU(0).Address)+"/class", "junk")
	if readAll(m.sources()).unreadable["pci.device"] == nil {
		t.Error("junk was read as a class")
	}
}

// The real kernel answers EINVAL for the speed of the loopback interface.
func TestALinkWithoutSpeedIsStillListed(t *testing.T) {
	if _, err := os.Stat("/sys/class/net/lo/speed"); runtime.GOOS != "linux" || err != nil {
		t.Skip("needs Linux's sysfs")
	}
	r := readAll(hardware.Sources("/", "", hardware.DefaultConfig()))
	for _, link := range r.features["network.virtual"].Instances() {
		if link.Value("name") == "lo" {
			if speed, ok := link.Get("speed"); ok || link.Value("mtu") == "" {
				t.Errorf("lo has speed %q and MTU %q", speed, link.Value("mtu"))
			}
			return
		}
	}
	t.Errorf("lo is not listed: %v", r.unreadable["network.virtual"])
}

func TestADeviceThatComesAndGoesIsWholeOrAbsent(t *testing.T) {
	h := hosttest.New(t)
	read := probeOf(t, h, "pci.device")
	without, _ := read()
	h.AddPCI(sriovCard())
	with, _ := read()

	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			default:
			}
			if got, err := read(); err != nil || (!got.Equal(with) && !got.Equal(without)) {
				t.Errorf("read %v, error %v", column(got, "sriov_totalvfs"), err)
				return
			}
		}
	}()
	for range 100 {
		h.RemovePCI(sriovCard().Address)
		h.AddPCI(sriovCard())
	}
	close(stop)
	<-stopped
}
