// Package format is the -o flag of the commands for people.
package format

import (
	"errors"

	"github.com/spf13/cobra"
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
