// Package format is the -o flag of the commands for people.
package format

import (
	"encoding/json"
	"errors"
	"io"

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
	if f == YAML {
		text, err := yaml.Marshal(value)
		if err == nil {
			_, err = w.Write(text)
		}
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "    ")
	return encoder.Encode(value)
}
