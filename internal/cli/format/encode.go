package format

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	kubeyaml "sigs.k8s.io/yaml"
)

// Encode writes value as YAML if f says so, and otherwise as JSON.
func Encode[T any](w io.Writer, f Format, value T) error {
	text, err := json.MarshalIndent(value, "", "    ")
	if err != nil {
		return err
	}
	text = escape(append(text, '\n'))
	if f == YAML {
		if text, err = toYAML(text); err != nil {
			return err
		}
	}
	_, err = w.Write(text)
	return err
}

// Compact writes value as JSON on one line.
func Compact[T any](w io.Writer, value T) error {
	text, err := json.Marshal(value)
	if err == nil {
		_, err = w.Write(escape(append(text, '\n')))
	}
	return err
}

func toYAML(jsonText []byte) ([]byte, error) {
	text, err := kubeyaml.JSONToYAML(jsonText)
	if err != nil || !bytes.ContainsFunc(text, hidden) {
		return text, err
	}
	// YAML counts marks such as U+202E as printable, and has escapes only within double quotes.
	var doc yaml.Node
	if err := yaml.Unmarshal(text, &doc); err != nil {
		return nil, err
	}
	quoteHidden(&doc)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	err = errors.Join(encoder.Encode(&doc), encoder.Close())
	return escape(out.Bytes()), err
}

func quoteHidden(n *yaml.Node) {
	if strings.ContainsFunc(n.Value, hidden) {
		n.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range n.Content {
		quoteHidden(child)
	}
}

// hidden is for the characters that JSON allows in a string, but that a terminal acts on or YAML refuses.
// Those above U+FFFF are neither, and YAML could not read them as JSON escapes them.
func hidden(r rune) bool { return r > '~' && r <= 0xffff && !unicode.IsGraphic(r) }

func escape(text []byte) []byte {
	if !bytes.ContainsFunc(text, hidden) {
		return text
	}
	out := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if hidden(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}
