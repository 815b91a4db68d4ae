package feature

import (
	"slices"
	"unique"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// members reads a JSON object with no map in between. The API server writes names in order, so sorting is one pass.
type members struct{ Pairs }

func (m *members) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '{' {
		return json.UnmarshalDecode(d, new(struct{})) // This takes null, and words the error for the rest.
	}
	if _, err := d.ReadToken(); err != nil {
		return err
	}
	var all []pair
	for buffer := make([]byte, 0, 64); d.PeekKind() != '}'; {
		name, err := readWord(d, buffer)
		if err != nil {
			return err
		}
		value, err := readWord(d, buffer)
		if err != nil {
			return err
		}
		all = append(all, pair{name, value})
	}
	slices.SortStableFunc(all, pair.compare)
	// As in a map, the last of equal names wins.
	m.sorted = make([]pair, 0, len(all))
	for i, e := range all {
		if i+1 == len(all) || all[i+1].name != e.name {
			m.sorted = append(m.sorted, e)
		}
	}
	_, err := d.ReadToken()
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

// wireAttributes and wireInstances are NFD's AttributeFeatureSet and InstanceFeatureSet.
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
