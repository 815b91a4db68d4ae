package cluster

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/report"
)

// Set is a FeatureSet whose hash has been checked.
type Set struct {
	types.NamespacedName
	UID             types.UID
	ResourceVersion string
	Created         time.Time
	Deleting        bool
	// Features is nil, and Fault says why, if the content is not what the name promises.
	Features feature.Map
	Fault    error
}

// WireFeatureSet is a FeatureSet as it is read.
type WireFeatureSet struct {
	mirror.Meta `json:"metadata"`
	Spec        earmark.FeatureSetSpec `json:"spec"`
}

// ShrinkFeatureSet checks and decodes a set.
func (s *Store) ShrinkFeatureSet(w *WireFeatureSet) *Set {
	set := &Set{NamespacedName: types.NamespacedName{Namespace: w.Namespace, Name: w.Name}, UID: w.UID, ResourceVersion: w.ResourceVersion, Created: w.CreationTimestamp.Time, Deleting: w.DeletionTimestamp != nil}
	set.Features, set.Fault = report.OpenSet(s.interner, w.Name, w.Spec.Content)
	return set
}

// SetContent is a report.SetLookup.
func (s *Store) SetContent(namespace, name string) feature.Map {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if set := s.sets[types.NamespacedName{Namespace: namespace, Name: name}]; set != nil && set.Fault == nil {
		return set.Features
	}
	return nil
}

// FeatureSets returns all sets, in no order.
func (s *Store) FeatureSets() []*Set {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(maps.Values(s.sets))
}

// Referred reports whether any NodeFeature refers to a set.
func (s *Store) Referred(set types.NamespacedName) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.referrers[set]) > 0
}

// MissingSets returns the sets that are referred to and do not exist, each with the objects that refer to it.
func (s *Store) MissingSets() map[types.NamespacedName][]*report.Object {
	s.mu.RLock()
	defer s.mu.RUnlock()
	missing := map[types.NamespacedName][]*report.Object{}
	for key, objects := range s.referrers {
		if s.sets[key] == nil {
			missing[key] = slices.Collect(maps.Keys(objects))
		}
	}
	return missing
}

// FeatureSetSink fills the store with FeatureSets.
func (s *Store) FeatureSetSink() mirror.Sink[*Set] {
	touch := func(key types.NamespacedName, tell func(Change)) {
		tell(Change{Topic: SetsChanged})
		for o := range s.referrers[key] {
			tell(Change{Topic: FeaturesChanged, Node: o.Node, Bulk: len(s.referrers[key]) > 10})
		}
	}
	return keyedSink(s, s.sets, func(set *Set) types.NamespacedName { return set.NamespacedName }, func(set *Set, tell func(Change)) {
		old := s.sets[set.NamespacedName]
		s.sets[set.NamespacedName] = set
		if old == nil || old.UID != set.UID {
			touch(set.NamespacedName, tell)
		}
	}, func(set *Set, tell func(Change)) {
		delete(s.sets, set.NamespacedName)
		touch(set.NamespacedName, tell)
	})
}
