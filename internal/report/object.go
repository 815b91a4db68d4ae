package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/types"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
)

// Writer is the kind of program that wrote a NodeFeature.
type Writer uint8

// The writers, told apart by their annotations.
const (
	OtherWriter Writer = iota
	NFDWorker
	Agent
)

// Object is a NodeFeature as readers keep it. It never changes.
type Object struct {
	Namespace, Name string
	UID             types.UID
	ResourceVersion string
	Created         time.Time

	// Node is the node that it speaks for, or "" if it lacks the label. OwnerNode is the UID of the Node that owns it, if any.
	Node      string
	OwnerNode types.UID

	Writer  Writer
	Version string
	PodUID  types.UID
	// Resend is the controller's request, if the agent has not yet answered it.
	Resend string

	// Features are those in the object itself. Resolve adds the shared ones.
	Features        feature.Map
	Labels, Origins feature.Pairs
	Unreadable      []Unreadable
	// Fault says why nothing in the object can be trusted.
	Fault string

	sets unique.Handle[string]
}

// Annotate fills in what an object's labels and annotations say. Name must be set.
func (o *Object) Annotate(labels, annotations map[string]string) {
	if o.Node = labels[nfd.NodeFeatureObjNodeNameLabel]; o.Node == NodeLabel(o.Name) {
		o.Node = o.Name
	}
	if version, ok := annotations[earmark.AgentAnnotation]; ok {
		o.Writer, o.Version = Agent, version
	} else if version, ok := annotations[nfd.WorkerVersionAnnotation]; ok {
		o.Writer, o.Version = NFDWorker, version
	}
	o.PodUID, o.Resend = types.UID(annotations[nfd.WorkerPodUIDAnnotation]), annotations[earmark.ResendAnnotation]

	if _, err := ParseRefs(annotations[earmark.SetsAnnotation]); err != nil {
		o.Fault = err.Error()
	} else {
		o.sets = unique.Make(annotations[earmark.SetsAnnotation])
	}
	o.Unreadable = parseAnnotation[[]Unreadable](o, annotations, earmark.UnreadableAnnotation)
	origins := map[string]string{}
	for origin, keys := range parseAnnotation[map[string][]string](o, annotations, earmark.OriginsAnnotation) {
		for _, key := range keys {
			origins[key] = origin
		}
	}
	o.Origins = feature.NewPairs(origins)
}

func parseAnnotation[T any](o *Object, annotations map[string]string, name string) (value T) {
	if text := annotations[name]; text != "" {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			o.Fault = fmt.Sprintf("annotation %s: %v", name, err)
		}
	}
	return value
}

// Refs are the FeatureSets that the object refers to, in its own namespace.
func (o *Object) Refs() []Ref {
	if o.sets == (unique.Handle[string]{}) {
		return nil
	}
	refs, _ := ParseRefs(o.sets.Value()) // Annotate has checked them.
	return refs
}

// RefersTo reports whether the object needs that FeatureSet of its namespace.
func (o *Object) RefersTo(set string) bool {
	return o.sets != (unique.Handle[string]{}) && strings.Contains(o.sets.Value(), set) &&
		slices.ContainsFunc(o.Refs(), func(r Ref) bool { return r.Set == set })
}

// SameContent reports whether the two say the same about a node.
func (o *Object) SameContent(p *Object) bool {
	return o.UID == p.UID && o.Node == p.Node && o.OwnerNode == p.OwnerNode && o.Writer == p.Writer && o.PodUID == p.PodUID &&
		o.Fault == p.Fault && o.sets == p.sets && o.Labels.Equal(p.Labels) && o.Origins.Equal(p.Origins) && o.Features.Equal(p.Features) &&
		slices.EqualFunc(o.Unreadable, p.Unreadable, func(a, b Unreadable) bool {
			return a.Reason == b.Reason && slices.Equal(a.Features, b.Features) && slices.Equal(a.Origins, b.Origins)
		})
}

// SetLookup returns the content of a FeatureSet whose hash has been checked, or nil.
type SetLookup func(namespace, name string) feature.Map

// Resolve returns the object's whole features, and the references that could not be followed.
func (o *Object) Resolve(sets SetLookup) (features feature.Map, missing []Ref) {
	refs := o.Refs()
	features = make(feature.Map, len(o.Features)+len(refs))
	maps.Copy(features, o.Features)
	// A feature that includes another comes last, as the other may be in a set too.
	slices.SortStableFunc(refs, func(a, b Ref) int { return strings.Compare(a.Plus, b.Plus) })
	for _, ref := range refs {
		set := sets(o.Namespace, ref.Set)[ref.Feature]
		if set == nil {
			missing = append(missing, ref)
			continue
		}
		if i := slices.IndexFunc(missing, func(m Ref) bool { return m.Feature == ref.Plus }); i >= 0 {
			missing = append(missing, Ref{Feature: ref.Feature, Set: missing[i].Set})
			continue
		}
		features.Add(ref.Feature, feature.Union(set, features[ref.Plus]))
	}
	return features, missing
}
