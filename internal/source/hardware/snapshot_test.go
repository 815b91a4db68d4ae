package hardware_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/testenv/repo"
)

// snapshot is a copy of a real machine's files, with what is known of that machine.
type snapshot struct {
	archive             string
	functions           int
	numaNodes, numaCPUs string
	disks, ports        string
	label               string
}

func snapshots() []snapshot {
	return []snapshot{
		{archive: "dell-xeon-e5-2680.tar.bz2", functions: 137, numaNodes: "2", numaCPUs: "0-7 8-15", disks: "sda", ports: "mlx4_0", label: "memory-numa"},
		{archive: "kvm-guest-pci-domain32.tar.bz2", functions: 9, numaNodes: "1", numaCPUs: "0-1", disks: "vda", label: "cpu-hardware_multithreading"},
		{archive: "nvidia-dgx-spark-arm64.tar.bz2", numaNodes: "1", numaCPUs: "0-19", label: "cpu-hardware_multithreading"},
		{archive: "kvm-guest-nvidia-gpu.tar.gz", functions: 29, numaNodes: "1", numaCPUs: "0-7", disks: "sda", label: "pci-0302_10de.present"},
	}
}

func (s snapshot) unpack(t *testing.T) string {
	root := t.TempDir()
	args := []string{"-xf", repo.Shared(t, "hosts", s.archive), "-C", root}
	if strings.HasSuffix(s.archive, ".bz2") {
		args = append(args, "--strip-components=1")
	}
	// Some of the archives' directories are read-only, which would defeat the clean-up.
	for _, cmd := range []*exec.Cmd{exec.Command("tar", args...), exec.Command("chmod", "-R", "u+rwX", root)} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", cmd, err, out)
		}
	}
	return root
}

// files reads, in the plainest way, the named files of each directory that matches pattern.
func files(pattern string, names ...string) (all []map[string]string) {
	dirs, _ := filepath.Glob(pattern)
	for _, dir := range dirs {
		if _, err := os.Stat(dir); err != nil {
			continue // The snapshots keep the links to virtual devices, but not their targets.
		}
		found := map[string]string{"name": filepath.Base(dir)}
		for _, name := range names {
			if content, err := os.ReadFile(filepath.Join(dir, name)); err == nil {
				found[filepath.Base(name)] = strings.TrimSpace(string(content))
			}
		}
		all = append(all, found)
	}
	return all
}

func sameInstances(t *testing.T, r reading, name string, want []map[string]string) {
	t.Helper()
	if err := r.unreadable[name]; err != nil {
		t.Errorf("%s: %v", name, err)
	}
	if diff := cmp.Diff(want, instanceMaps(r.features[name]), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-files +got):\n%s", name, diff)
	}
}

func instanceMaps(s *feature.Set) (all []map[string]string) {
	for _, instance := range s.Instances() {
		all = append(all, instance.Map())
	}
	return all
}

func TestSnapshotsOfRealHosts(t *testing.T) {
	if testing.Short() {
		t.Skip("unpacks thousands of files")
	}
	for _, s := range snapshots() {
		t.Run(s.archive, func(t *testing.T) {
			t.Parallel()
			root := s.unpack(t)
			r := readAll(hardware.Sources(root, "", hardware.DefaultConfig()))

			checkSnapshotPCI(t, root, r)
			checkSnapshotNetwork(t, root, r)
			sameInstances(t, r, "storage.block", files(root+"/sys/block/*", "queue/dax", "queue/rotational", "queue/nr_zones", "queue/zoned"))
			for name, value := range r.features["system.dmiid"].Attributes().All() {
				same(t, name, value, files(root+"/"+dmiDir, name)[0][name])
			}
			for _, dmi := range files(root+"/"+dmiDir, "sys_vendor", "product_name", "bios_version") {
				for _, name := range []string{"sys_vendor", "product_name", "bios_version"} {
					same(t, name, r.features["system.dmiid"].Attributes().Value(name), dmi[name])
				}
			}

			same(t, "functions", r.features["pci.function"].Len(), s.functions)
			same(t, "NUMA nodes", r.features["memory.numa"].Attributes().Value("node_count"), s.numaNodes)
			same(t, "disks", strings.Join(column(r.features["storage.disk"], "name"), " "), s.disks)
			same(t, "ports", strings.Join(column(r.features["infiniband.port"], "device"), " "), s.ports)
			same(t, "NUMA CPUs", strings.Join(column(r.features["numa.node"], "cpus"), " "), s.numaCPUs)
			if _, ok := r.labels[s.label]; !ok {
				t.Errorf("no label %s", s.label)
			}
		})
	}
}

func checkSnapshotPCI(t *testing.T, root string, r reading) {
	devices := files(root+"/sys/bus/pci/devices/*", "class", "vendor", "device", "subsystem_vendor", "subsystem_device", "sriov_totalvfs", "modalias")
	var addresses []string
	for _, d := range devices {
		addresses = append(addresses, d["name"])
		if d["subsystem_vendor"] == "" {
			_, ids, _ := strings.Cut(strings.ToLower(d["modalias"]), "sv")
			d["subsystem_vendor"], d["subsystem_device"] = "0x"+ids[4:8], "0x"+ids[14:18]
		}
		for _, id := range []string{"class", "vendor", "device", "subsystem_vendor", "subsystem_device"} {
			d[id] = d[id][2:6]
		}
		delete(d, "name")
		delete(d, "modalias")
	}
	sameInstances(t, r, "pci.device", devices)
	same(t, "addresses", column(r.features["pci.function"], "address"), addresses)
}

func checkSnapshotNetwork(t *testing.T, root string, r reading) {
	var physical, virtual []map[string]string
	for _, link := range files(root+"/sys/class/net/*", "operstate", "speed", "mtu", "device/sriov_numvfs", "device/sriov_totalvfs") {
		if _, err := os.Stat(root + "/sys/class/net/" + link["name"] + "/device"); err == nil {
			physical = append(physical, link)
		} else {
			virtual = append(virtual, link)
		}
	}
	sameInstances(t, r, "network.device", physical)
	sameInstances(t, r, "network.virtual", virtual)
}
