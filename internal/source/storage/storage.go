// Package storage discovers block devices and disks.
package storage

import (
	"regexp"
	"strconv"
	"strings"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/source/hostfs"
)

const (
	sysBlock = "sys/block"
	// sectorBytes is the unit of a device's size file, whatever its real sectors are.
	sectorBytes = 512
)

// New returns the storage source.
func New(root hostfs.Root) source.Source {
	return source.Of("storage",
		source.Single{Name: "storage.block", Read: root.Reader(blocks), Subsystems: []string{"block"}}.
			LabelIf(map[string]source.Test{"storage-nonrotationaldisk": source.Has("rotational", "0")}),
		source.Single{Name: "storage.disk", Read: root.Reader(disks), Subsystems: []string{"block"}},
	)
}

func blocks(host hostfs.Dir) *feature.Set {
	return host.Instances(sysBlock, func(name string, device hostfs.Dir) map[string]string {
		attributes := map[string]string{"name": name}
		device.Copy(attributes, "queue/", "dax", "rotational", "nr_zones", "zoned")
		return attributes
	})
}

// notDisk matches devices made of memory, files, other devices or the network, and drives for removable media.
var notDisk = regexp.MustCompile(`^(?:(?:loop|ram|zram|dm-|md|bcache|zd|nullb|ublkb|nbd|rbd|drbd|sr|fd)\d+|md_.*|mmcblk\d+boot\d+)$`)

func disks(host hostfs.Dir) *feature.Set {
	return host.Instances(sysBlock, func(name string, device hostfs.Dir) map[string]string {
		// A hidden device is one path to a multipath NVMe namespace, which is listed too.
		if notDisk.MatchString(name) || device.Value("hidden") == "1" {
			return nil
		}
		sectors, _ := device.Int("size")
		if sectors <= 0 {
			return nil
		}
		return map[string]string{
			"name":       name,
			"kind":       kind(name, device),
			"size_bytes": strconv.FormatInt(sectors*sectorBytes, 10),
			"size_gb":    strconv.FormatInt(sectors*sectorBytes/1e9, 10),
		}
	})
}

func kind(name string, device hostfs.Dir) string {
	switch {
	case strings.HasPrefix(name, "nvme"):
		return "nvme"
	case strings.HasPrefix(name, "pmem"):
		return "pmem"
	case strings.HasPrefix(name, "vd"), strings.HasPrefix(name, "xvd"):
		return "virtual" // Their rotational flag says nothing of what backs them.
	case device.Value("queue/rotational") == "0":
		return "ssd"
	}
	return "hdd"
}
