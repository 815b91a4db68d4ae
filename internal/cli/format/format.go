// Package format is the -o flag of the commands for people.
package format

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// Format is the value of -o.
type Format string

// The formats.
const (
	Readable Format = ""
	JSON     Format = "json"
	YAML     Format = "yaml"
)

func (f *Format) String() string { return string(*f) }

// Type names the flag's value in help.
func (f *Format) Type() string { return "format" }

// Set refuses any other format.
func (f *Format) Set(text string) error {
	if *f = Format(text); *f != JSON && *f != YAML {
		return errors.New("the formats are json and yaml")
	}
	return nil
}

// Register adds the flag to c.
func (f *Format) Register(c *cobra.Command, usage string) {
	c.Flags().VarP(f, "output", "o", usage)
	_ = c.RegisterFlagCompletionFunc("output", cobra.FixedCompletions([]string{string(JSON), string(YAML)}, cobra.ShellCompDirectiveNoFileComp))
}

// Encode writes value as YAML if f says so, and otherwise as JSON.
func Encode[T any](w io.Writer, f Format, value T) error {
	text, err := json.MarshalIndent(value, "", "    ")
	if err != nil {
		return err
	}
	text = escape(append(text, '\n'))
	if f == YAML {
		if text, err = yaml.JSONToYAML(text); err != nil {
			return err
		}
	}
	_, err = w.Write(text)
	return err
}

// escape writes out the characters that JSON allows in a string, but that a terminal acts on or YAML refuses.
// Those above U+FFFF are neither, and YAML could not read them as JSON escapes them.
func escape(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for _, r := range string(text) {
		if r > '~' && r <= 0xffff && !unicode.IsGraphic(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}
