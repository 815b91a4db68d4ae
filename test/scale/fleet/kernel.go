package fleet

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"earmark.dev/earmark/internal/feature"
)

// kernel is what nodes with one operating system image share.
type kernel struct {
	release  string
	features feature.Map
	labels   map[string]string
	builtIn  *feature.Set
}

func newKernels(folder string, random *rand.Rand) ([]kernel, error) {
	configs, err := generateConfigs(random), error(nil)
	if folder != "" {
		if configs, err = readConfigs(folder); err != nil {
			return nil, err
		}
	}
	kernels := make([]kernel, len(configs))
	for i, config := range configs {
		minor, system := "1", "12"
		if i >= len(configs)/2 {
			minor, system = "12", "13"
		}
		k := kernel{release: fmt.Sprintf("6.%s.0-%d-amd64", minor, 30+i), labels: map[string]string{}, builtIn: feature.Flags(madeUp(random, builtInModules, 2)...)}
		k.features = feature.Map{
			"kernel.config":  feature.Attributes(config),
			"kernel.version": attributes("full", k.release, "major", "6", "minor", minor, "revision", "0"),
			"kernel.selinux": attributes("enabled", "false"),
			"kernel.kvm":     attributes("enabled", "true"),
			"system.osrelease": attributes("ID", "debian", "NAME", "Debian GNU/Linux", "PRETTY_NAME", "Debian GNU/Linux "+system,
				"VERSION", system, "VERSION_ID", system, "VERSION_ID.major", system, "HOME_URL", "https://www.debian.org/"),
		}
		labelAll(k.labels, "kernel-version.", k.features["kernel.version"])
		labelAll(k.labels, "system-os_release.", attributes("ID", "debian", "VERSION_ID", system, "VERSION_ID.major", system))
		for _, option := range []string{"NO_HZ", "NO_HZ_IDLE", "NO_HZ_FULL", "PREEMPT"} {
			if config[option] != "" {
				k.labels[Domain+"kernel-config."+option] = "true"
			}
		}
		kernels[i] = k
	}
	return kernels, nil
}

// generateConfigs has the sizes of Debian's generic, cloud and real-time kernels 6.1 and 6.12.
func generateConfigs(random *rand.Rand) []map[string]string {
	sizes := [kernelCount]int{6441, 2814, 6438, 6896, 3071, 6889}
	options := madeUp(random, 7500, 3)
	configs := make([]map[string]string, len(sizes))
	for i, size := range sizes {
		config := pairs("NO_HZ_FULL", "y", "KVM", "m", "BPF_SYSCALL", "y", "NUMA", "y", "HZ", strconv.Itoa(250*(1+i%2)))
		if i%3 == 2 {
			config["PREEMPT_RT"] = "y"
		}
		for _, n := range random.Perm(len(options))[:size-len(config)] {
			config[strings.ToUpper(options[n])] = []string{"y", "m"}[n%2]
		}
		configs[i] = config
	}
	return configs
}

func readConfigs(folder string) ([]map[string]string, error) {
	files, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no kernel configuration", folder)
	}
	var configs []map[string]string
	for _, file := range files {
		path := filepath.Join(folder, file.Name())
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		config := map[string]string{}
		for line := range strings.Lines(string(text)) {
			if option, ok := strings.CutPrefix(strings.TrimSpace(line), "CONFIG_"); ok {
				name, value, _ := strings.Cut(option, "=")
				config[name] = strings.Trim(value, `"`)
			}
		}
		if len(config) == 0 {
			return nil, fmt.Errorf("%s is not an uncompressed kernel configuration: no line begins with CONFIG_", path)
		}
		configs = append(configs, config)
	}
	return configs, nil
}
