package hostfs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"earmark.dev/earmark/internal/feature"
)

// Scan calls read for each entry of the directory dir, in name order, and joins the results. A device that vanishes
// meanwhile is left out, with whatever was read of it and whatever went wrong. found is false if dir is absent.
func Scan[T any](d Dir, dir string, read func(name string, device Dir) []T) (results []T, found bool) {
	list, ok := d.Sub(dir)
	if !ok {
		return nil, false
	}
	for _, name := range list.Names() {
		result, err := readDevice(list.at, name, read)
		if d.Fail(err); d.Err() != nil {
			return nil, true
		}
		results = append(results, result...)
	}
	// Devices that went along with their whole list, as when sysfs is unmounted, have not really vanished.
	if _, err := os.Stat(list.at.String()); err != nil {
		d.Fail(err)
	}
	return results, true
}

// readDevice reads one entry of list, again if the device was replaced meanwhile, as when its driver is reloaded.
func readDevice[T any](list place, name string, read func(string, Dir) []T) ([]T, error) {
	const attempts = 10
	entry := list.String() + "/" + name
	for range attempts {
		before, err := identify(entry)
		if err != nil {
			return nil, unlessGone(err)
		}
		var result []T
		device, ok := Dir{list, new(error)}.Sub(name)
		if ok {
			result = read(name, device)
		}
		after, err := identify(entry)
		if err == nil && ok {
			_, err = identify(device.at.String())
		}
		if err != nil {
			return nil, unlessGone(err)
		}
		if before == after {
			return result, device.Err()
		}
	}
	return nil, fmt.Errorf("%s keeps being replaced", entry)
}

// identity tells a directory entry from a later one of the same name. sysfs does not reuse inode numbers, but other
// file systems do. A directory's time is left out, because its content may change.
type identity struct {
	inode    uint64
	linkTime int64
}

func identify(path string) (identity, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return identity{}, err
	}
	id := identity{inode: info.Sys().(*syscall.Stat_t).Ino}
	if info.Mode()&fs.ModeSymlink != 0 {
		id.linkTime = info.ModTime().UnixNano()
	}
	return id, nil
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Instances is Scan with at most one instance for each device: read returns nil to skip one.
// It returns nil if dir is absent.
func (d Dir) Instances(dir string, read func(name string, device Dir) map[string]string) *feature.Set {
	instances, found := Scan(d, dir, func(name string, device Dir) []map[string]string {
		if attributes := read(name, device); attributes != nil {
			return []map[string]string{attributes}
		}
		return nil
	})
	if !found {
		return nil
	}
	return feature.Instances(instances...)
}

// ScanSystem is Scan over the system devices of one kind, "cpu" or "node". Old kernels have no bus for them.
func ScanSystem[T any](host Dir, kind string, read func(id int, device Dir) []T) (results []T, found bool) {
	dir := "sys/bus/" + kind + "/devices"
	if !host.Exists(dir) {
		dir = "sys/devices/system/" + kind
	}
	return Scan(host, dir, func(name string, device Dir) []T {
		number, ok := strings.CutPrefix(name, kind)
		id, err := strconv.Atoi(number)
		if !ok || err != nil {
			return nil
		}
		return read(id, device)
	})
}
