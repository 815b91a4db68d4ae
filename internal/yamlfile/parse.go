// Package yamlfile reads YAML and JSON files into Go types by their json tags. Unlike a conversion to JSON,
// it keeps text as it was typed, and its errors and warnings name the file, the line and the field.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on a file.
const (
	MaxSize  = 32 << 20
	maxDepth = 200
	maxKeys  = 100_000 // of one mapping; a kernel has about 10,000 options
	// maxMarks bounds the parser's memory, which is some 200 bytes for each value. Every value needs one of the marks.
	maxMarks = 2_000_000
	marks    = ",:-?[{"
	// maxAliased is what aliases may add, in bytes of text, with nodeWeight for each value.
	maxAliased = 8 << 20
	nodeWeight = 32
)

var syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

// Read parses the file at path.
func Read(path string) ([]Value, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxSize+1))
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse returns the documents in data that are not empty. Messages call the input name.
// After an error it still returns the documents that came before.
func Parse(name string, data []byte) ([]Value, error) {
	if len(data) > MaxSize {
		return nil, &Error{Position{File: name}, fmt.Errorf("larger than %d MiB", MaxSize>>20)}
	}
	found := 0
	for _, mark := range []byte(marks) {
		found += bytes.Count(data, []byte{mark})
	}
	if found > maxMarks {
		return nil, &Error{Position{File: name}, fmt.Errorf("has more than %d million values; split it into several files", maxMarks/1_000_000)}
	}
	var docs []Value
	budget := maxAliased
	for root, err := range roots(data) {
		if err != nil {
			return docs, located(name, data, err)
		}
		if err := spend(root, 0, false, &budget); err != nil {
			return docs, &Error{Position{File: name, Line: root.Line}, err}
		}
		if v := (Value{Position: Position{File: name}}).child(root, "", root.Line); v.Kind() != Null {
			docs = append(docs, v)
		}
	}
	return docs, nil
}

// roots gives each document, and ends with the first error.
func roots(data []byte) iter.Seq2[*yaml.Node, error] {
	return func(yield func(*yaml.Node, error) bool) {
		if isJSON(data) {
			yield(readJSON(data))
			return
		}
		for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
			var doc yaml.Node
			if err := decoder.Decode(&doc); err != nil {
				if !errors.Is(err, io.EOF) {
					yield(nil, err)
				}
				return
			}
			if !yield(doc.Content[0], nil) {
				return
			}
		}
	}
}

func located(name string, data []byte, err error) error {
	parts := syntaxError.FindStringSubmatch(err.Error())
	if parts == nil {
		return &Error{Position{File: name}, err}
	}
	line, _ := strconv.Atoi(parts[1]) // 0 if the parser gave none
	if strings.Contains(parts[2], "cannot start any token") {
		parts[2] += ", such as a tab in the indentation, or an unquoted @, % or `"
	}
	if before, _, pasted := bytes.Cut(data, []byte("\u00a0")); pasted {
		parts[2] += fmt.Sprintf("; line %d has a no-break space, which YAML does not take for a space", 1+bytes.Count(before, []byte{'\n'}))
	}
	return &Error{Position{File: name, Line: line}, fmt.Errorf("not valid YAML: %s", parts[2])}
}

// spend walks a document as decoding would, so that no later walk needs limits of its own.
func spend(n *yaml.Node, depth int, aliased bool, budget *int) error {
	if depth > maxDepth {
		return fmt.Errorf("nested more than %d deep, or an anchor contains itself", maxDepth)
	}
	if n.Kind == yaml.MappingNode && len(n.Content)/2 > maxKeys {
		return fmt.Errorf("has a mapping with more than %d keys", maxKeys)
	}
	if aliased {
		if *budget -= nodeWeight + len(n.Value); *budget < 0 {
			return fmt.Errorf("its aliases expand to more than %d MiB", maxAliased>>20)
		}
	}
	if n.Alias != nil {
		return spend(n.Alias, depth+1, true, budget)
	}
	for _, child := range n.Content {
		if err := spend(child, depth+1, aliased, budget); err != nil {
			return err
		}
	}
	return nil
}
