package discover

import (
	"context"
	"errors"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// In a network namespace of its own, the test can make the kernel send an event that nobody else hears.
func TestHearsTheKernel(t *testing.T) {
	runtime.LockOSThread() // never unlocked, so the thread ends with the test
	if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
		t.Skipf("cannot make a network namespace: %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := watchDevices(ctx, func(subsystem string) {
		switch subsystem {
		case anySubsystem:
			if out, err := exec.Command("ip", "link", "add", "type", "veth").CombinedOutput(); err != nil {
				t.Skipf("cannot add an interface: %v %s", err, out)
			}
		case "net":
			cancel()
		}
	})
	if err != nil || !errors.Is(ctx.Err(), context.Canceled) {
		t.Errorf("no event came: %v, %v", err, ctx.Err())
	}
}

func TestSubsystemOf(t *testing.T) {
	for message, want := range map[string]string{
		"add@/devices/pci0000:00/0000:00:01.0\x00ACTION=add\x00PCI_SUBSYSTEM=x\x00SUBSYSTEM=pci\x00SEQNUM=7\x00": "pci",
		"add@/SUBSYSTEM=usb\x00ACTION=add\x00": "",
	} {
		if got := subsystemOf([]byte(message)); got != want {
			t.Errorf("got %q from %q, want %q", got, message, want)
		}
	}
}

func FuzzSubsystemOf(f *testing.F) {
	f.Add("add@/devices/SUBSYSTEM=usb", "pci")
	f.Fuzz(func(t *testing.T, head, subsystem string) {
		want, _, _ := strings.Cut(subsystem, "\x00")
		head = strings.ReplaceAll(head, "\x00", "")
		if got := subsystemOf([]byte(head + "\x00SUBSYSTEM=" + subsystem + "\x00SEQNUM=1\x00")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
