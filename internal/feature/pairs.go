package feature

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unique"
)

// word is a string that the process holds once, however many nodes have it.
type word = unique.Handle[string]

func compareWord(w word, s string) int { return strings.Compare(w.Value(), s) }

type pair struct{ name, value word }

func (e pair) compare(o pair) int { return compareWord(e.name, o.name.Value()) }

// Pairs is an immutable string map, sorted by name, at 16 bytes an entry. The zero value is empty.
type Pairs struct{ sorted []pair }

// NewPairs copies m.
func NewPairs(m map[string]string) Pairs {
	if len(m) == 0 {
		return Pairs{}
	}
	sorted := make([]pair, 0, len(m))
	for name, value := range m {
		sorted = append(sorted, pair{unique.Make(name), unique.Make(value)})
	}
	slices.SortFunc(sorted, pair.compare)
	return Pairs{sorted}
}

// Renew is NewPairs, at a fraction of the cost where m has what p has.
func (p Pairs) Renew(m map[string]string) Pairs {
	differs := func(e pair) bool {
		value, ok := m[e.name.Value()]
		return !ok || value != e.value.Value()
	}
	if len(m) != len(p.sorted) || slices.ContainsFunc(p.sorted, differs) {
		return NewPairs(m)
	}
	return p
}

// Len is the number of entries.
func (p Pairs) Len() int { return len(p.sorted) }

// Get looks a name up.
func (p Pairs) Get(name string) (string, bool) {
	i, ok := slices.BinarySearchFunc(p.sorted, name, func(e pair, s string) int { return compareWord(e.name, s) })
	if !ok {
		return "", false
	}
	return p.sorted[i].value.Value(), true
}

// Value returns the value of name, or "".
func (p Pairs) Value(name string) string {
	v, _ := p.Get(name)
	return v
}

// All yields the entries in name order.
func (p Pairs) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for _, e := range p.sorted {
			if !yield(e.name.Value(), e.value.Value()) {
				return
			}
		}
	}
}

// Map returns a copy that the caller may change. It is never nil.
func (p Pairs) Map() map[string]string {
	m := make(map[string]string, len(p.sorted))
	maps.Insert(m, p.All())
	return m
}

// Equal reports whether both hold the same entries.
func (p Pairs) Equal(o Pairs) bool { return slices.Equal(p.sorted, o.sorted) }
