// Package feature is the data model of discovered hardware: immutable sets that many nodes can share,
// and views of them that tell "absent" from "could not tell".
package feature

import (
	"iter"
	"maps"
	"slices"
	"unique"
)

// Kind is a shape of feature. A feature can have several at once, as cpu.cpuid does.
type Kind uint8

// The shapes that NFD's API defines.
const (
	KindFlags Kind = 1 << iota
	KindAttributes
	KindInstances
)

// Set is the content of one feature. It never changes, so its address identifies its content.
// A nil *Set is an absent feature, and reads as empty.
type Set struct {
	kinds      Kind
	flags      []word
	attributes Pairs
	instances  []Pairs
}

// Flags returns a set of names.
func Flags(names ...string) *Set {
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	s := &Set{kinds: KindFlags, flags: make([]word, len(sorted))}
	for i, name := range sorted {
		s.flags[i] = unique.Make(name)
	}
	return s
}

// Attributes returns a set of named values.
func Attributes(values map[string]string) *Set { return NewPairs(values).AsSet() }

// AsSet returns the set that has these attributes.
func (p Pairs) AsSet() *Set { return &Set{kinds: KindAttributes, attributes: p} }

// Instances returns a list of devices, in the order given.
func Instances(devices ...map[string]string) *Set {
	s := &Set{kinds: KindInstances, instances: make([]Pairs, len(devices))}
	for i, d := range devices {
		s.instances[i] = NewPairs(d)
	}
	return s
}

// Is reports whether the set has that shape, even with no elements.
func (s *Set) Is(k Kind) bool { return s != nil && s.kinds&k != 0 }

// Len counts the elements of all shapes.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return len(s.flags) + s.attributes.Len() + len(s.instances)
}

// HasFlag reports whether name is one of the flags.
func (s *Set) HasFlag(name string) bool {
	if s == nil {
		return false
	}
	_, ok := slices.BinarySearchFunc(s.flags, name, compareWord)
	return ok
}

// Flags yields the flags in name order.
func (s *Set) Flags() iter.Seq[string] {
	return func(yield func(string) bool) {
		if s == nil {
			return
		}
		for _, f := range s.flags {
			if !yield(f.Value()) {
				return
			}
		}
	}
}

// Attributes returns the named values.
func (s *Set) Attributes() Pairs {
	if s == nil {
		return Pairs{}
	}
	return s.attributes
}

// Instances returns the devices. The caller must not change the slice.
func (s *Set) Instances() []Pairs {
	if s == nil {
		return nil
	}
	return s.instances
}

// Equal reports whether both have the same shapes and elements.
func (s *Set) Equal(o *Set) bool {
	if s == o || s == nil || o == nil {
		return s == o
	}
	return s.kinds == o.kinds && slices.Equal(s.flags, o.flags) && s.attributes.Equal(o.attributes) &&
		slices.EqualFunc(s.instances, o.instances, Pairs.Equal)
}

// Union merges as NFD does: flags unite, the later attributes win, and instances follow one another.
func Union(earlier, later *Set) *Set {
	if earlier == nil {
		return later
	}
	if later == nil {
		return earlier
	}
	return &Set{
		kinds:      earlier.kinds | later.kinds,
		flags:      uniteFlags(earlier.flags, later.flags),
		attributes: overlay(earlier.attributes, later.attributes),
		instances:  slices.Concat(earlier.instances, later.instances),
	}
}

func uniteFlags(a, b []word) []word {
	if len(b) == 0 {
		return a
	}
	out := make([]word, 0, len(a)+len(b))
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0]:
			a = a[1:]
		case a[0].Value() < b[0].Value():
			out, a = append(out, a[0]), a[1:]
		default:
			out, b = append(out, b[0]), b[1:]
		}
	}
	return append(append(out, a...), b...)
}

func overlay(under, over Pairs) Pairs {
	if under.Len() == 0 {
		return over
	}
	if over.Len() == 0 {
		return under
	}
	m := under.Map()
	maps.Insert(m, over.All())
	return NewPairs(m)
}
