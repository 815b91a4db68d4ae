// Package fleet generates the cluster that the benchmark and the chaos run use: Nodes, what their agents
// or NFD's workers report, and rules. Node i is the same in every fleet of the same options, whatever its size.
package fleet

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/report"
)

// Domain is the prefix of built-in labels, and of those that the fleet's rules give.
const Domain = nfd.FeatureLabelNs + "/"

const (
	modelCount      = 10
	kernelCount     = 6
	commonModules   = 122
	optionalModules = 40
	varyingModules  = 3
	builtInModules  = 250
	podInterfaces   = 25
)

// Options chooses a fleet.
type Options struct {
	Seed uint64
	// KernelConfigs is a folder of uncompressed kernel configurations. If empty, six are generated.
	KernelConfigs string
	// Unshared makes every large feature differ on every node: the worst case for Earmark.
	Unshared bool
	// NoKernelConfig leaves kernel.config out of the workers' objects, as noPublishFeatures does.
	NoKernelConfig bool
}

// Fleet makes nodes on demand. It is safe for concurrent use.
type Fleet struct {
	options Options
	models  []model
	kernels []kernel
}

// New returns a fleet of ten hardware models, of which one has GPUs, on six kernels.
func New(options Options) (*Fleet, error) {
	f := &Fleet{options: options}
	random := rand.New(rand.NewPCG(options.Seed, 0))
	for i := range modelCount {
		f.models = append(f.models, newModel(i, random))
	}
	var err error
	f.kernels, err = newKernels(options.KernelConfigs, random)
	return f, err
}

// Kernels says where the kernel configurations came from, and how large they are.
func (f *Fleet) Kernels() string {
	var sizes []int
	for _, k := range f.kernels {
		sizes = append(sizes, k.features["kernel.config"].Len())
	}
	origin := "real"
	if f.options.KernelConfigs == "" {
		origin = "generated"
	}
	return fmt.Sprintf("%d %s kernel configurations of %d to %d options", len(sizes), origin, slices.Min(sizes), slices.Max(sizes))
}

// Name is the name of node i.
func Name(i int) string { return fmt.Sprintf("node-%05d", i) }

// HasGPUs reports whether node i is of the model with GPUs. Every tenth is.
func HasGPUs(i int) bool { return i%modelCount == gpuModel }

// Class is the same for nodes of one model and one kernel.
func (f *Fleet) Class(i int) int { return i % (modelCount * len(f.kernels)) }

func (f *Fleet) kernel(i int) kernel { return f.kernels[i/modelCount%len(f.kernels)] }

func (f *Fleet) random(i int) *rand.Rand { return rand.New(rand.NewPCG(f.options.Seed, uint64(i)+1)) }

// Report is what Earmark's agent finds on node i. The caller may change its maps.
func (f *Fleet) Report(i int) report.Report {
	m, k, random := f.models[i%modelCount], f.kernel(i), f.random(i)
	r := report.Report{Features: maps.Clone(m.features), Labels: maps.Clone(m.labels)}
	maps.Copy(r.Features, k.features)
	maps.Copy(r.Labels, k.labels)

	var varying []string
	for _, n := range random.Perm(optionalModules)[:varyingModules] {
		varying = append(varying, "optional_"+strconv.Itoa(n))
	}
	loaded := feature.Union(m.modules, feature.Flags(varying...))
	r.Features["kernel.loadedmodule"] = loaded
	r.Features["kernel.enabledmodule"] = feature.Union(k.builtIn, loaded)
	r.Features["system.name"] = attributes("nodename", Name(i))
	r.Features.Add("system.dmiid", attributes("chassis_asset_tag", fmt.Sprintf("ASSET-%08X", random.Uint32())))
	if f.options.Unshared {
		unshare(r.Features, "local_"+strconv.Itoa(i))
	}
	return r
}

// unshare adds an element to each feature that is large enough to be shared.
func unshare(features feature.Map, mark string) {
	for name, set := range features {
		switch {
		case set.Is(feature.KindFlags):
			features.Add(name, feature.Flags(mark))
			if name == "kernel.enabledmodule" {
				features.Add(name, feature.Flags("built_in_"+mark))
			}
		case set.Is(feature.KindInstances) && len(set.Instances()) > 0:
			last := set.Instances()[len(set.Instances())-1].Map()
			last["serial"] = mark
			features.Add(name, feature.Instances(last))
		case name == "kernel.config":
			features.Add(name, attributes("LOCALVERSION", mark))
		}
	}
}

// WorkerObject is the NodeFeature that NFD's worker writes on node i: no feature that only Earmark has,
// and the host ends of 25 pods' links.
func (f *Fleet) WorkerObject(i int, namespace string) *nfdv1.NodeFeature {
	r, random := f.Report(i), f.random(i)
	for _, known := range catalog.All() {
		if known.Extension {
			delete(r.Features, known.Name)
		}
	}
	if f.options.NoKernelConfig {
		delete(r.Features, "kernel.config")
	}
	links := make([]map[string]string, podInterfaces)
	for n := range links {
		links[n] = pairs("name", fmt.Sprintf("cali%011x", random.Uint64()>>20), "mtu", "1480", "operstate", "up", "speed", "10000")
	}
	r.Features.Add("network.virtual", feature.Instances(links...))
	return &nfdv1.NodeFeature{
		TypeMeta: metav1.TypeMeta{APIVersion: nfd.SchemeGroupVersion.String(), Kind: "NodeFeature"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: Name(i),
			Labels:      pairs(nfd.NodeFeatureObjNodeNameLabel, Name(i)),
			Annotations: pairs(nfd.WorkerVersionAnnotation, "v0.19.0"),
		},
		Spec: nfdv1.NodeFeatureSpec{Features: r.Features.NFD(), Labels: r.Labels},
	}
}

// pairs takes names and values in turn.
func pairs(words ...string) map[string]string {
	m := make(map[string]string, len(words)/2)
	for pair := range slices.Chunk(words, 2) {
		m[pair[0]] = pair[1]
	}
	return m
}

func attributes(words ...string) *feature.Set { return feature.Attributes(pairs(words...)) }

// labelAll adds a built-in label for each attribute of a set.
func labelAll(labels map[string]string, prefix string, set *feature.Set) {
	for name, value := range set.Attributes().All() {
		labels[Domain+prefix+name] = value
	}
}

// madeUp returns distinct names that look like those of modules.
func madeUp(random *rand.Rand, count, parts int) []string {
	syllables := []string{"net", "usb", "snd", "crypto", "nf", "drm", "scsi", "sensors", "i2c", "acpi", "hid", "dvb", "mtd", "gpio", "xt", "ib"}
	names := make([]string, count)
	for i := range names {
		for range parts {
			names[i] += syllables[random.IntN(len(syllables))] + "_"
		}
		names[i] += strconv.Itoa(i)
	}
	return names
}
