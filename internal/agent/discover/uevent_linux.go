package discover

import (
	"bytes"
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// kernelGroup is the netlink group of the kernel's own events; udev repeats them on another.
const kernelGroup = 1

// watchDevices calls changed with the subsystem of each kernel device event, or with anySubsystem
// when some may have been missed, until ctx ends.
func watchDevices(ctx context.Context, changed func(subsystem string)) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_KOBJECT_UEVENT)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	socket := os.NewFile(uintptr(fd), "uevent")
	defer socket.Close()
	if err := unix.Bind(fd, &unix.SockaddrNetlink{Family: unix.AF_NETLINK, Groups: kernelGroup}); err != nil {
		return os.NewSyscallError("bind", err)
	}
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	changed(anySubsystem)
	message := make([]byte, 8<<10)
	for {
		switch n, err := socket.Read(message); {
		case ctx.Err() != nil:
			return nil
		case errors.Is(err, unix.ENOBUFS):
			changed(anySubsystem)
		case err != nil:
			return err
		default:
			if subsystem := subsystemOf(message[:n]); subsystem != "" {
				changed(subsystem)
			}
		}
	}
}

// subsystemOf reads a message of the form action@path, then KEY=value fields, each ended by a NUL.
func subsystemOf(message []byte) string {
	_, rest, _ := bytes.Cut(message, []byte("\x00SUBSYSTEM="))
	subsystem, _, _ := bytes.Cut(rest, []byte{0})
	return string(subsystem)
}
