package feature

import (
	"slices"
	"unique"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// members and names read a JSON object with no map in between. The API server writes names in order, so sorting is one pass.
type (
	members struct{ Pairs }
	names   []word
)

func (m *members) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	var all []pair
	err := eachName(d, func(name word, buffer []byte) error {
		value, err := readWord(d, buffer)
		all = append(all, pair{name, value})
		return err
	})
	slices.SortStableFunc(all, pair.compare)
	// As in a map, the last of equal names wins.
	m.sorted = make([]pair, 0, len(all))
	for i, e := range all {
		if i+1 == len(all) || all[i+1].name != e.name {
			m.sorted = append(m.sorted, e)
		}
	}
	return err
}

func (n *names) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	var all []word
	err := eachName(d, func(name word, _ []byte) error {
		all = append(all, name)
		return d.SkipValue()
	})
	slices.SortFunc(all, func(a, b word) int { return compareWord(a, b.Value()) })
	*n = slices.Clone(slices.Compact(all))
	return err
}

// eachName calls read at the value of each member of the next object, with a buffer to use.
func eachName(d *jsontext.Decoder, read func(name word, buffer []byte) error) error {
	if d.PeekKind() != '{' {
		return json.UnmarshalDecode(d, new(struct{})) // This takes null, and words the error for the rest.
	}
	_, err := d.ReadToken()
	for buffer := make([]byte, 0, 64); err == nil && d.PeekKind() != '}'; {
		var name word
		if name, err = readWord(d, buffer); err == nil {
			err = read(name, buffer)
		}
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

func readWord(d *jsontext.Decoder, buffer []byte) (word, error) {
	if d.PeekKind() != '"' {
		return unique.Make(""), json.UnmarshalDecode(d, new(string))
	}
	quoted, err := d.ReadValue()
	if err == nil {
		buffer, err = jsontext.AppendUnquote(buffer, quoted)
	}
	return unique.Make(string(buffer)), err
}

// wireFlags, wireAttributes and wireInstances are NFD's three kinds of feature set.
type wireFlags struct {
	Elements names `json:"elements"`
}

func (w wireFlags) set() *Set { return &Set{kinds: KindFlags, flags: w.Elements} }

type wireAttributes struct {
	Elements members `json:"elements"`
}

func (w wireAttributes) set() *Set { return w.Elements.AsSet() }

type wireInstances struct {
	Elements []struct {
		Attributes members `json:"attributes"`
	} `json:"elements"`
}

func (w wireInstances) set() *Set {
	s := &Set{kinds: KindInstances, instances: make([]Pairs, len(w.Elements))}
	for i, e := range w.Elements {
		s.instances[i] = e.Attributes.Pairs
	}
	return s
}
