package hardware_test

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/source/hardware"
	"earmark.dev/earmark/internal/source/hosttest"
	"earmark.dev/earmark/internal/testenv/repo"
)

func TestThisMachineEqualsNFD(t *testing.T) {
	program := repo.NFD(t, "nfd")
	compareWithNFD(t, "/", func(args ...string) *exec.Cmd { return exec.Command(program, args...) })
}

// NFD cannot be given a host root, so it runs inside the fixture. Both sides see this machine's processor.
func TestFixtureHostsEqualNFD(t *testing.T) {
	program := repo.NFD(t, "nfd")
	if os.Geteuid() != 0 {
		t.Skip("needs root, for chroot")
	}
	for _, build := range []func(*testing.T) machine{intelServer, usbDesktop, arm64Guest} {
		m := build(t)
		// Leave out what differs on purpose.
		m.Remove("sys/devices/cpu_atom", "sys/devices/cpu_core")
		m.Write("lib/modules/"+hosttest.KernelRelease+"/modules.builtin", "kernel/fs/ext4/ext4.ko")
		m.LoadModules("overlay")
		install(t, m.Host, program)
		compareWithNFD(t, m.Root, func(args ...string) *exec.Cmd {
			cmd := exec.Command("/program", args...)
			cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Chroot: m.Root}
			return cmd
		})
	}
}

// install copies a program to /program of the host, with the libraries that it needs.
func install(t *testing.T, h *hosttest.Host, program string) {
	copies := map[string]string{"program": program}
	libraries, _ := exec.Command("ldd", program).Output() // It fails for a static program.
	for word := range strings.FieldsSeq(string(libraries)) {
		if strings.HasPrefix(word, "/") {
			copies[word] = word
		}
	}
	for to, from := range copies {
		h.Mkdir(filepath.Dir(to))
		if out, err := exec.Command("cp", "-L", from, h.Path(to)).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
}

func export[T any](t *testing.T, cmd *exec.Cmd) (result T) {
	cmd.Env = []string{"NODE_NAME=node-1"}
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &result)
	}
	if err != nil {
		t.Fatalf("%v: %v", cmd, err)
	}
	return result
}

func compareWithNFD(t *testing.T, root string, command func(args ...string) *exec.Cmd) {
	cfg := hardware.DefaultConfig()
	cfg.CPU.CPUID.AttributeBlacklist = nil // Unlike NFD's worker, its export command filters no flag.
	cfg.Network.IncludePodInterfaces = true
	got := readAll(withoutFake(hardware.Sources(root, "node-1", cfg)))

	want := reading{features: feature.Map{}, labels: map[string]string{}}
	features := export[nfd.Features](t, command("export", "features"))
	for name, set := range features.Flags {
		want.features.Add(name, feature.Flags(slices.Collect(maps.Keys(set.Elements))...))
	}
	for name, set := range features.Attributes {
		want.features.Add(name, feature.Attributes(set.Elements))
	}
	for name, set := range features.Instances {
		var instances []map[string]string
		for _, instance := range set.Elements {
			instances = append(instances, instance.Attributes)
		}
		want.features.Add(name, feature.Instances(instances...))
	}
	for name, value := range export[map[string]string](t, command("export", "labels")) {
		want.labels[strings.TrimPrefix(name, "feature.node.kubernetes.io/")] = value
	}

	// Earmark adds the spelling with "_" of each built-in module.
	const modules = "kernel.enabledmodule"
	for name := range want.features[modules].Flags() {
		want.features.Add(modules, feature.Flags(strings.ReplaceAll(name, "-", "_")))
	}
	for _, f := range catalog.All() {
		if f.Extension || strings.HasPrefix(f.Name, "local.") || strings.HasPrefix(f.Name, "fake.") {
			delete(got.features, f.Name)
			delete(want.features, f.Name)
		}
	}
	same(t, "NFD's features and labels of "+root, strings.Split(got.String(), "\n"), strings.Split(want.String(), "\n"))
}
