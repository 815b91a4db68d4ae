package feature

import (
	"fmt"
	"hash/maphash"
	"runtime"
	"sync"
	"weak"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Raw is spec.features with each feature still as JSON text.
type Raw struct {
	Flags      map[string]jsontext.Value `json:"flags"`
	Attributes map[string]jsontext.Value `json:"attributes"`
	Instances  map[string]jsontext.Value `json:"instances"`
}

// Interner decodes each distinct feature once, and forgets it when no node has it any more.
// The API server writes equal content as equal text, so the text's hash finds a set without parsing it.
type Interner struct {
	seeds [2]maphash.Seed
	mu    sync.Mutex
	sets  map[textKey]weak.Pointer[Set]
}

// textKey has 128 randomly seeded bits, so that a collision can be neither met nor made.
type textKey struct {
	kind Kind
	hash [2]uint64
}

// NewInterner returns an empty Interner.
func NewInterner() *Interner {
	return &Interner{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, sets: map[textKey]weak.Pointer[Set]{}}
}

// Decode returns the features of raw, sharing every set that it has decoded before.
func (in *Interner) Decode(raw Raw) (Map, error) {
	m := make(Map, len(raw.Flags)+len(raw.Attributes)+len(raw.Instances))
	if err := internAll(in, m, KindFlags, raw.Flags, wireFlags.set); err != nil {
		return nil, err
	}
	if err := internAll(in, m, KindAttributes, raw.Attributes, wireAttributes.set); err != nil {
		return nil, err
	}
	return m, internAll(in, m, KindInstances, raw.Instances, wireInstances.set)
}

func internAll[Wire any](in *Interner, into Map, kind Kind, texts map[string]jsontext.Value, convert func(Wire) *Set) error {
	for name, text := range texts {
		key := textKey{kind, [2]uint64{maphash.Bytes(in.seeds[0], text), maphash.Bytes(in.seeds[1], text)}}
		set := in.find(key)
		if set == nil {
			var wire Wire
			if err := json.Unmarshal(text, &wire, jsontext.AllowDuplicateNames(true)); err != nil {
				return fmt.Errorf("feature %s: %w", name, err)
			}
			set = convert(wire)
			in.keep(key, set)
		}
		into.Add(name, set)
	}
	return nil
}

func (in *Interner) find(key textKey) *Set {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.sets[key].Value()
}

func (in *Interner) keep(key textKey, set *Set) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.sets[key] = weak.Make(set)
	runtime.AddCleanup(set, in.forget, key)
}

func (in *Interner) forget(key textKey) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.sets[key].Value() == nil {
		delete(in.sets, key)
	}
}
