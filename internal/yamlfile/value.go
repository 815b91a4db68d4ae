package yamlfile

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Kind is the shape of a value.
type Kind string

// The kinds, worded for messages.
const (
	Null    Kind = "nothing"
	Scalar  Kind = "a single value"
	List    Kind = "a list"
	Mapping Kind = "a mapping"
)

// Value is a document or a part of one. A mapping's entry is on the line of its key. The zero Value is Null.
type Value struct {
	Position
	node *yaml.Node
}

// Field is an entry of a mapping.
type Field struct {
	Key   string
	Value Value
}

func (v Value) child(n *yaml.Node, path string, line int) Value {
	return Value{Position{v.File, line, path}, resolve(n)}
}

func resolve(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

// Kind returns the value's shape.
func (v Value) Kind() Kind {
	switch {
	case v.node == nil:
		return Null
	case v.node.Kind == yaml.MappingNode:
		return Mapping
	case v.node.Kind == yaml.SequenceNode:
		return List
	case v.node.ShortTag() == "!!null":
		return Null
	}
	return Scalar
}

// Text returns a scalar as it was typed, and "" for any other kind.
func (v Value) Text() string {
	if v.Kind() != Scalar {
		return ""
	}
	return v.node.Value
}

// Quoted reports whether a scalar is in quotes, a block or tagged, so that no reader guesses its type.
func (v Value) Quoted() bool { return v.Kind() == Scalar && v.node.Style != 0 }

// Items returns the elements of a list, and nil for any other kind.
func (v Value) Items() []Value {
	if v.Kind() != List {
		return nil
	}
	items := make([]Value, len(v.node.Content))
	for i := range items {
		items[i] = v.item(i)
	}
	return items
}

func (v Value) item(i int) Value {
	n := v.node.Content[i]
	return v.child(n, v.Path+"["+strconv.Itoa(i)+"]", n.Line)
}

// Fields returns the entries of a mapping, with merge keys applied and the last of each duplicate key.
// It leaves out malformed entries, which Decode reports.
func (v Value) Fields() []Field { return new(Decoder).Fields(v) }

// Find returns the value at a path below v. A key may be written .key, [key] or ["key"].
// If there is none, it returns false and the nearest parent, whose line still serves a message.
func (v Value) Find(path string) (Value, bool) {
	if path = strings.TrimPrefix(path, "."); path == "" {
		return v, true
	}
	if text, rest, _ := strings.Cut(strings.TrimPrefix(path, "["), "]"); v.Kind() == List {
		if i, err := strconv.Atoi(text); err == nil && i >= 0 && i < len(v.node.Content) {
			return v.item(i).Find(rest)
		}
	}
	// Keys may hold dots, so the longest one that fits is meant.
	next, left := v, path
	for _, f := range v.Fields() {
		for _, form := range []string{f.Key, "[" + f.Key + "]", "[" + strconv.Quote(f.Key) + "]"} {
			rest, ok := strings.CutPrefix(path, form)
			if ok && len(rest) < len(left) && (rest == "" || rest[0] == '.' || rest[0] == '[') {
				next, left = f.Value, rest
			}
		}
	}
	if left == path {
		return v, false
	}
	return next.Find(left)
}

// Errorf returns an Error at v.
func (v Value) Errorf(format string, args ...any) error {
	return &Error{v.Position, fmt.Errorf(format, args...)}
}

func (v Value) describe() string {
	if v.Kind() == Scalar {
		return fmt.Sprintf("%.60q", v.Text())
	}
	return string(v.Kind())
}

func keyPath(parent, key string) string {
	if key == "" || strings.ContainsAny(key, `.[]"/ `) || strings.ContainsFunc(key, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return parent + "[" + strconv.Quote(key) + "]"
	}
	if parent == "" {
		return key
	}
	return parent + "." + key
}

// Fields is Value.Fields, but records duplicate keys and malformed entries.
func (d *Decoder) Fields(v Value) []Field {
	if v.Kind() != Mapping {
		return nil
	}
	var merged []Value
	fields, index := make([]Field, 0, len(v.node.Content)/2), make(map[string]int, len(v.node.Content)/2)
	for i := 0; i < len(v.node.Content); i += 2 {
		key, line := resolve(v.node.Content[i]), v.node.Content[i].Line
		value := v.child(v.node.Content[i+1], keyPath(v.Path, key.Value), line)
		at, seen := index[key.Value]
		switch {
		case key.Kind != yaml.ScalarNode:
			d.Failf(v.child(key, v.Path, line), "a key must be text; put a value that starts with { or [ in quotes")
		case key.ShortTag() == "!!merge" && value.Kind() == List:
			merged = append(merged, value.Items()...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case seen:
			d.warnings = append(d.warnings, Warning{Position: fields[at].Value.Position, Key: key.Value, RepeatedAt: line})
			fields[at].Value = value
		default:
			index[key.Value] = len(fields)
			fields = append(fields, Field{key.Value, value})
		}
	}
	for _, from := range merged {
		d.expect(from, Mapping)
		from.Path = v.Path
		for _, f := range d.Fields(from) {
			if _, seen := index[f.Key]; !seen {
				index[f.Key] = len(fields)
				fields = append(fields, f)
			}
		}
	}
	return fields
}
