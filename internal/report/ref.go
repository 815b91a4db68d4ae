package report

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
)

// Ref says that a feature is the content of a FeatureSet, united with the feature Plus if that is set.
// Its text is feature=set or feature=set+plus.
type Ref struct{ Feature, Set, Plus string }

func (r Ref) String() string {
	if r.Plus == "" {
		return r.Feature + "=" + r.Set
	}
	return r.Feature + "=" + r.Set + "+" + r.Plus
}

// ParseRefs reads the value of the sets annotation.
func ParseRefs(annotation string) ([]Ref, error) {
	if annotation == "" {
		return nil, nil
	}
	refs := make([]Ref, 0, strings.Count(annotation, ",")+1)
	for text := range strings.SplitSeq(annotation, ",") {
		var r Ref
		r.Feature, r.Set, _ = strings.Cut(text, "=")
		r.Set, r.Plus, _ = strings.Cut(r.Set, "+")
		if r.Feature == "" || r.Set == "" {
			return nil, fmt.Errorf("annotation %s: %q is not feature=set", earmark.SetsAnnotation, text)
		}
		refs = append(refs, r)
	}
	return refs, nil
}

// OpenSet returns a FeatureSet's features. It fails if the content is not what the name promises.
func OpenSet(in *feature.Interner, name, content string) (feature.Map, error) {
	if sum := digest(content); sum != name {
		return nil, fmt.Errorf("its content has the hash %s", sum)
	}
	var raw feature.Raw
	if err := json.Unmarshal([]byte(content), &raw); err != nil {
		return nil, fmt.Errorf("its content is not a feature list: %w", err)
	}
	return in.Decode(raw)
}
