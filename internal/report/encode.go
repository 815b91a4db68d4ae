package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
)

// Form is how much of a report stands in the NodeFeature itself.
type Form string

const (
	// Compact moves large features to shared FeatureSets.
	Compact Form = "compact"
	// Full is NFD's form, which needs no FeatureSet.
	Full Form = "full"
)

const (
	loadedModules  = "kernel.loadedmodule"
	enabledModules = "kernel.enabledmodule"

	// A set costs about 600 bytes of metadata, so smaller features are not worth sharing.
	shareAbove = 1 << 10
	// Features that differ between like machines are moved out only to keep the NodeFeature quick to rewrite.
	shareVolatileAbove = 16 << 10

	// An object's annotations may have 256 KiB in all, and the origins are repeated in the Node's record.
	mostDetail = 96 << 10
)

// Encoded is a report as it is stored.
type Encoded struct {
	Spec nfdv1.NodeFeatureSpec
	// Annotations has every key that the format uses. An empty value means that the object must not have it.
	Annotations map[string]string
	// Sets must exist before the NodeFeature refers to them. They have no namespace yet.
	Sets []earmark.FeatureSet
}

// Encode returns the objects for r. Equal reports give equal results.
func Encode(r Report, form Form) (Encoded, error) {
	out := Encoded{Annotations: map[string]string{}}
	inline := maps.Clone(r.Features)
	var refs []string
	if form == Compact {
		for _, name := range slices.Sorted(maps.Keys(r.Features)) {
			part, plus := sharedPart(r.Features, name)
			content, err := canonical(feature.Map{name: part}.NFD())
			if err != nil {
				return Encoded{}, fmt.Errorf("feature %s: %w", name, err)
			}
			if len(content) <= shareThreshold(name) {
				continue
			}
			set := newSet(name, content)
			out.Sets = append(out.Sets, set)
			refs = append(refs, Ref{Feature: name, Set: set.Name, Plus: plus}.String())
			delete(inline, name)
		}
	}
	out.Spec = nfdv1.NodeFeatureSpec{Features: inline.NFD(), Labels: r.Labels}
	out.Annotations[earmark.SetsAnnotation] = strings.Join(refs, ",")

	byOrigin := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(r.Origins)) {
		byOrigin[r.Origins[key]] = append(byOrigin[r.Origins[key]], key)
	}
	origins, err := annotation(byOrigin, len(byOrigin))
	if err != nil {
		return Encoded{}, err
	}
	unreadable, err := annotation(r.Unreadable, len(r.Unreadable))
	if err != nil {
		return Encoded{}, err
	}
	if len(origins)+len(unreadable) > mostDetail {
		summary := summarise(r.Unreadable)
		origins = ""
		unreadable, err = annotation(summary, len(summary))
	}
	out.Annotations[earmark.OriginsAnnotation], out.Annotations[earmark.UnreadableAnnotation] = origins, unreadable
	return out, err
}

// summarise is one entry that covers all labels, for a report that does not say where each came from.
func summarise(all []Unreadable) []Unreadable {
	if len(all) == 0 {
		return nil
	}
	one := Unreadable{Origins: []string{""}, Reason: all[0].Reason}
	for _, u := range all {
		one.Features = append(one.Features, u.Features...)
	}
	slices.Sort(one.Features)
	one.Features = slices.Compact(one.Features)
	return []Unreadable{one}
}

// sharedPart takes the loaded modules, which vary, out of the enabled ones, whose rest is fixed by the kernel build.
func sharedPart(all feature.Map, name string) (part *feature.Set, plus string) {
	set, loaded := all[name], all[loadedModules]
	if name != enabledModules || loaded == nil {
		return set, ""
	}
	builtIn := feature.Flags(slices.DeleteFunc(slices.Collect(set.Flags()), loaded.HasFlag)...)
	if !feature.Union(builtIn, loaded).Equal(set) {
		return set, ""
	}
	return builtIn, loadedModules
}

func shareThreshold(name string) int {
	switch name {
	case loadedModules, "network.virtual", "local.label", "local.feature":
		return shareVolatileAbove
	}
	return shareAbove
}

func newSet(name, content string) earmark.FeatureSet {
	return earmark.FeatureSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: earmark.GroupVersion().String(), Kind: "FeatureSet"},
		ObjectMeta: metav1.ObjectMeta{Name: digest(content)},
		Spec:       earmark.FeatureSetSpec{Feature: name, Content: content},
	}
}

func annotation[T any](value T, length int) (string, error) {
	if length == 0 {
		return "", nil
	}
	return canonical(value)
}

// canonical mends invalid UTF-8 as the API server would, so that the hash is that of the stored text.
func canonical[T any](value T) (string, error) {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return string(text), err
}
