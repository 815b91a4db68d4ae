package hostfs

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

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
		var result []T
		device, ok := Dir{list.at, new(error)}.Sub(name)
		if ok {
			result = read(name, device)
		}
		if (!ok && device.Err() == nil) || gone(list.at.String()+"/"+name) || (ok && gone(device.at.String())) {
			continue
		}
		if d.Fail(device.Err()); d.Err() != nil {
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

func gone(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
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
