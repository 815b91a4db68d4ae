package publish

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
)

// maxObject is the most JSON in a FeatureSet or in a NodeFeature's spec. The rest of etcd's 1.5 MiB is for metadata.
const maxObject = 1_400_000

// encodeToFit leaves out the features that the server would refuse, largest first, and lists them as unreadable.
// So the rules that need them hold, and everything else stays fresh.
func encodeToFit(ctx context.Context, r report.Report, form report.Form) (report.Encoded, error) {
	for {
		encoded, err := report.Encode(r, form)
		if err != nil {
			return encoded, err
		}
		name, err := misfit(encoded)
		if name == "" {
			return encoded, err
		}
		reason := fmt.Sprintf("%s has %d elements, too many to store in the %s form: an object may have %d bytes", name, r.Features[name].Len(), form, maxObject)
		klog.FromContext(ctx).Info("Leaving out a feature", "because", reason)
		r.Features = maps.Clone(r.Features)
		delete(r.Features, name)
		r.Unreadable = append(slices.Clip(r.Unreadable), report.Unreadable{Features: []string{name}, Reason: reason})
	}
}

// misfit names the next feature to leave out, or none if all fits. It fails if leaving features out cannot help.
func misfit(encoded report.Encoded) (name string, err error) {
	for _, set := range encoded.Sets {
		// Quoting JSON at most doubles it.
		if len(set.Spec.Content) > maxObject/2 && size(set) > maxObject {
			return set.Spec.Feature, nil
		}
	}
	if size(encoded.Spec) <= maxObject {
		return "", nil
	}
	inline, largest := feature.FromNFD(encoded.Spec.Features), 0
	if encoded.Spec.Features = (feature.Map{}).NFD(); size(encoded.Spec) > maxObject {
		return "", apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("%d labels take more than %d bytes", len(encoded.Spec.Labels), maxObject))
	}
	for _, candidate := range slices.Sorted(maps.Keys(inline)) {
		if n := size(feature.Map{candidate: inline[candidate]}.NFD()); n > largest {
			name, largest = candidate, n
		}
	}
	return name, nil
}

func size[T any](value T) int {
	text, _ := encode(value) // maps of strings always encode
	return len(text)
}
