package cel

import (
	"maps"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"earmark.dev/earmark/internal/feature"
)

// setMap looks keys up in a set or an instance itself, as a copy of a kernel's configuration costs more than all else
// in a pass. Whatever needs the whole map gets a copy. It serves one evaluation.
type setMap struct {
	attributes feature.Pairs
	// set gives the flags, and is nil for an instance.
	set    *feature.Set
	copied sortedMap
}

func (m *setMap) whole() sortedMap {
	if m.copied.Mapper == nil {
		elements := m.attributes.Map()
		for flag := range m.set.Flags() {
			if _, ok := elements[flag]; !ok {
				elements[flag] = "true"
			}
		}
		m.copied = sortedMap{types.NewStringStringMap(types.DefaultTypeAdapter, elements), elements}
	}
	return m.copied
}

func (m *setMap) Find(key ref.Val) (ref.Val, bool) {
	name, isText := key.(types.String)
	if !isText {
		return m.whole().Find(key)
	}
	if value, ok := m.attributes.Get(string(name)); ok {
		return types.String(value), true
	}
	if m.set.HasFlag(string(name)) {
		return types.String("true"), true
	}
	return nil, false
}

func (m *setMap) Contains(key ref.Val) ref.Val {
	_, found := m.Find(key)
	return types.Bool(found)
}

func (m *setMap) Get(key ref.Val) ref.Val {
	if value, found := m.Find(key); found {
		return value
	}
	return m.whole().Get(key)
}

func (m *setMap) Size() ref.Val {
	switch {
	case !m.set.Is(feature.KindFlags):
		return types.Int(m.attributes.Len())
	case m.set.Is(feature.KindAttributes): // A flag and an attribute may share a name.
		return m.whole().Size()
	}
	return types.Int(m.set.Len() - len(m.set.Instances()))
}

func (m *setMap) Equal(other ref.Val) ref.Val {
	if o, ok := other.(*setMap); ok && m.set == nil && o.set == nil {
		return types.Bool(m.attributes.Equal(o.attributes))
	}
	return m.whole().Equal(other)
}

func (m *setMap) IsZeroValue() bool                           { return m.Size() == types.IntZero }
func (m *setMap) Type() ref.Type                              { return types.MapType }
func (m *setMap) Value() any                                  { return m.whole().Value() }
func (m *setMap) Iterator() traits.Iterator                   { return m.whole().Iterator() }
func (m *setMap) ConvertToNative(t reflect.Type) (any, error) { return m.whole().ConvertToNative(t) }

func (m *setMap) ConvertToType(t ref.Type) ref.Val {
	if t == types.MapType {
		return m
	}
	return m.whole().ConvertToType(t)
}

// sortedMap goes through its keys in order, so that a value built from them is the same every time.
type sortedMap struct {
	traits.Mapper
	entries map[string]string
}

func (m sortedMap) Iterator() traits.Iterator {
	return types.NewStringList(types.DefaultTypeAdapter, slices.Sorted(maps.Keys(m.entries))).Iterator()
}
