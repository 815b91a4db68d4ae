package yamlfile

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// jsonReader makes YAML's nodes of valid JSON. YAML's own parser refuses some, such as \/ and the surrogate pairs that
// Python writes, and takes several times as long.
type jsonReader struct {
	data    []byte
	decoder *jsontext.Decoder
	// line is the one that offset is on.
	line, offset int
}

func readJSON(data []byte) (*yaml.Node, error) {
	r := jsonReader{data: data, decoder: jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true)), line: 1}
	return r.value()
}

func isJSON(data []byte) bool {
	return jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true))
}

func (r *jsonReader) value() (*yaml.Node, error) {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	end := int(r.decoder.InputOffset())
	r.line, r.offset = r.line+bytes.Count(r.data[r.offset:end], []byte{'\n'}), end
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line}
	switch token.Kind() {
	case '{':
		n.Kind = yaml.MappingNode
	case '[':
		n.Kind = yaml.SequenceNode
	case '"':
		n.Style = yaml.DoubleQuotedStyle
	}
	if n.Kind == yaml.ScalarNode {
		n.Value = token.String()
		return n, nil
	}
	for r.decoder.PeekKind() != '}' && r.decoder.PeekKind() != ']' {
		child, err := r.value()
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	_, err = r.decoder.ReadToken()
	return n, err
}
