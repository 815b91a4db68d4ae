package hostfs_test

import (
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"

	"earmark.dev/earmark/internal/source/hostfs"
	"earmark.dev/earmark/internal/source/hosttest"
)

func TestPresentAbsentOrUnreadable(t *testing.T) {
	h, outside := hosttest.Empty(t), hosttest.Empty(t)
	h.Write("data/file", "inside")
	outside.Write("data/file", "outside")
	h.Symlink("/data/file", "links/absolute")
	h.Symlink("/data", "links/dir")
	h.Symlink("../../../../../../data/file", "links/upward")
	h.Symlink("dir/../data/file", "links/back")
	h.Symlink(outside.Path("data/file"), "links/out")
	h.Symlink("loop", "links/loop")
	for name, want := range map[string]string{
		"data/file": "inside", "links/absolute": "inside", "links/dir/file": "inside", "links/upward": "inside",
		"links/back": "inside", "../data/file": "inside",
		"links/out": "absent", "data/none": "absent", "none/file": "absent", "sys/none": "absent",
		"links/loop": "unreadable", "data": "unreadable", "data/file/below": "unreadable",
	} {
		host := hostfs.Root(h.Root + "/").Dir()
		got, ok := host.Text(name)
		if host.Err() != nil {
			got = "unreadable"
		} else if !ok {
			got = "absent"
		}
		if got != want {
			t.Errorf("%s is %s, want %s (error: %v)", name, got, want, host.Err())
		}
	}
}

func TestALinkToItsOwnNameLendsOurDirectory(t *testing.T) {
	want, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		t.Skip("needs Linux's /proc")
	}
	h := hosttest.Empty(t)
	h.Remove("proc")
	h.Symlink("/proc", "proc")
	host := hostfs.Root(h.Root).Dir()
	if got := host.Value("proc/sys/kernel/osrelease"); got+"\n" != string(want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if host.Exists("proc/none") || host.Err() != nil {
		t.Errorf("a missing file gave %v", host.Err())
	}
}

func TestOddFilesNeitherHangNorExhaust(t *testing.T) {
	h := hosttest.Empty(t)
	h.Write("huge", "")
	if err := errors.Join(syscall.Mkfifo(h.Path("pipe"), 0o644), os.Truncate(h.Path("huge"), hostfs.MaxFileSize+1)); err != nil {
		t.Fatal(err)
	}
	host := hostfs.Root(h.Root).Dir()
	if text := host.Value("pipe") + host.Value("huge"); text != "" || !errors.Is(host.Err(), syscall.EFBIG) {
		t.Errorf("read %d bytes, error %v", len(text), host.Err())
	}
}

func TestScanOfAChangingBus(t *testing.T) {
	first, second := hosttest.GPU(0).Address, hosttest.GPU(1).Address
	for name, c := range map[string]struct {
		meanwhile func(*hosttest.Host)
		want      []string
	}{
		"the device being read goes": {func(h *hosttest.Host) { h.RemovePCI(first) }, []string{second}},
		"a later one goes":           {func(h *hosttest.Host) { h.RemovePCI(second) }, []string{first}},
		"only its link is left":      {func(h *hosttest.Host) { h.Remove(hosttest.PCIDir(first)) }, []string{second}},
		"it fails as it goes": {func(h *hosttest.Host) {
			h.Break(hosttest.PCIDir(first) + "/vendor")
			h.Remove("sys/bus/pci/devices/" + first)
		}, []string{second}},
		"it fails and stays": {func(h *hosttest.Host) { h.Break(hosttest.PCIDir(first) + "/vendor") }, nil},
		"sysfs goes":         {func(h *hosttest.Host) { h.Remove("sys") }, nil},
		"it goes and returns": {func(h *hosttest.Host) {
			h.RemovePCI(first)
			h.AddGPUs(1)
		}, []string{first, second}},
	} {
		h := hosttest.Empty(t)
		h.AddGPUs(2)
		host, changed := hostfs.Root(h.Root).Dir(), false
		got, _ := hostfs.Scan(host, "sys/bus/pci/devices", func(address string, device hostfs.Dir) []string {
			if !changed {
				changed = true
				c.meanwhile(h)
			}
			device.Value("vendor")
			return []string{address}
		})
		if failed := host.Err() != nil; failed != (c.want == nil) || (!failed && !slices.Equal(got, c.want)) {
			t.Errorf("%s: got %v and error %v, want %v", name, got, host.Err(), c.want)
		}
	}
}

// A device that is removed and added again, as when a driver reloads, has no files for a while in between.
func TestScanOfADeviceThatIsReplaced(t *testing.T) {
	h := hosttest.Empty(t)
	h.AddGPUs(1)
	host, replaced := hostfs.Root(h.Root).Dir(), false
	got, _ := hostfs.Scan(host, "sys/bus/pci/devices", func(address string, device hostfs.Dir) []string {
		if !replaced {
			replaced = true
			h.RemovePCI(address)
			defer h.AddGPUs(1)
		}
		return []string{device.Value("vendor")}
	})
	if !slices.Equal(got, []string{"0x10de"}) || host.Err() != nil {
		t.Errorf("got %q and error %v", got, host.Err())
	}
}
