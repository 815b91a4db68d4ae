package feature

import "maps"

// Map holds features by name, such as "pci.device".
type Map map[string]*Set

// Add merges s into the feature of that name.
func (m Map) Add(name string, s *Set) {
	if s != nil {
		m[name] = Union(m[name], s)
	}
}

// Merge adds all of later to m, and returns the result. Both are the callee's to keep and change.
func (m Map) Merge(later Map) Map {
	if m == nil {
		return later
	}
	for name, set := range later {
		m.Add(name, set)
	}
	return m
}

// Equal reports whether both hold the same features.
func (m Map) Equal(o Map) bool { return maps.EqualFunc(m, o, (*Set).Equal) }

// View is what is known about one node.
type View struct {
	Sets Map
	// Unknown names the features that could not be told, each with the reason. It overrides Sets.
	Unknown map[string]string
	// RestUnknown, if set, is why features in neither map could not be told. Otherwise they are absent.
	RestUnknown string
}

// Lookup gives one of three answers: a set, a reason why it could not be told, or neither for "absent".
func (v View) Lookup(name string) (set *Set, unknown string) {
	if why, ok := v.Unknown[name]; ok {
		return nil, why
	}
	if s := v.Sets[name]; s != nil {
		return s, ""
	}
	return nil, v.RestUnknown
}
