package source

import (
	"maps"
	"slices"
	"strconv"

	"earmark.dev/earmark/internal/feature"
)

// Single is a Probe of one feature, which is the usual case.
type Single struct {
	Name string
	// Read returns nil if the feature is absent.
	Read func() (*feature.Set, error)
	// Labels is called only if the feature is present. It may be nil.
	Labels        func(*feature.Set) map[string]string
	LabelPrefixes []string
	Subsystems    []string
	Refresh       Refresh
}

// Of returns a source whose features each stand or fall alone.
func Of(name string, features ...Single) Source {
	s := Source{Name: name}
	for _, f := range features {
		s.Probes = append(s.Probes, f.probe())
	}
	return s
}

func (f Single) probe() Probe {
	p := Probe{Features: []string{f.Name}, LabelPrefixes: f.LabelPrefixes, Subsystems: f.Subsystems, Refresh: f.Refresh}
	p.Read = func() (feature.Map, error) {
		set, err := f.Read()
		if err != nil {
			return nil, err
		}
		found := feature.Map{}
		found.Add(f.Name, set)
		return found, nil
	}
	if f.Labels != nil {
		p.Labels = func(found feature.Map) map[string]string {
			if found[f.Name] == nil {
				return nil
			}
			return f.Labels(found[f.Name])
		}
	}
	return p
}

// LabelAttributes returns f with a label prefix+name for each named attribute that is set, or for all if none is named.
func (f Single) LabelAttributes(prefix string, names ...string) Single {
	f.LabelPrefixes = nil
	for _, name := range names {
		f.LabelPrefixes = append(f.LabelPrefixes, prefix+name)
	}
	if len(names) == 0 {
		f.LabelPrefixes = []string{prefix}
	}
	f.Labels = func(s *feature.Set) map[string]string {
		labels := map[string]string{}
		for name, value := range s.Attributes().All() {
			if len(names) == 0 || slices.Contains(names, name) {
				labels[prefix+name] = value
			}
		}
		return labels
	}
	return f
}

// LabelIf returns f with labels that are "true" where their test holds, and left out elsewhere.
func (f Single) LabelIf(tests map[string]Test) Single {
	f.LabelPrefixes = slices.Sorted(maps.Keys(tests))
	f.Labels = func(s *feature.Set) map[string]string {
		labels := map[string]string{}
		for label, holds := range tests {
			if (s.Is(feature.KindAttributes) && holds(s.Attributes())) || slices.ContainsFunc(s.Instances(), holds) {
				labels[label] = "true"
			}
		}
		return labels
	}
	return f
}

// Test is a condition on a feature's attributes, or on any one of its instances.
type Test func(feature.Pairs) bool

// Has tests for an attribute's value.
func Has(name, value string) Test {
	return func(p feature.Pairs) bool { return p.Value(name) == value }
}

// Positive tests for a number above zero.
func Positive(name string) Test {
	return func(p feature.Pairs) bool {
		n, err := strconv.Atoi(p.Value(name))
		return err == nil && n > 0
	}
}
