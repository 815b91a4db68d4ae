package manifest

import (
	"errors"
	"fmt"

	"earmark.dev/earmark/internal/printable"
	"earmark.dev/earmark/internal/yamlfile"
)

// Finding is a fault or a warning at a place in a file.
type Finding struct {
	yamlfile.Position
	Message string
	Warning bool
}

func (f Finding) String() string { return printable.Line(f.Position.String() + ": " + f.Message) }

// AsWarning returns the finding as a warning.
func (f Finding) AsWarning() Finding {
	f.Warning = true
	return f
}

// At returns a fault at a path below v. If there is no such field, it is on the line of the nearest parent.
func At(v yamlfile.Value, path, format string, args ...any) Finding {
	found, ok := v.Find(path)
	if !ok {
		if found.Path = path; v.Path != "" {
			found.Path = v.Path + "." + path
		}
	}
	return Finding{Position: found.Position, Message: fmt.Sprintf(format, args...)}
}

// FindingsOf splits joined errors. One that has no position of its own is put at fallback.
func FindingsOf(err error, fallback yamlfile.Position) []Finding {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var findings []Finding
		for _, part := range joined.Unwrap() {
			findings = append(findings, FindingsOf(part, fallback)...)
		}
		return findings
	}
	if located, ok := errors.AsType[*yamlfile.Error](err); ok {
		return []Finding{{Position: located.Position, Message: located.Err.Error()}}
	}
	return []Finding{{Position: fallback, Message: err.Error()}}
}

// Decode is yamlfile's, with an unknown key as a fault: a misspelt matchFeatures would match every node.
func Decode(v yamlfile.Value, into any) []Finding {
	unused, err := v.Decode(into, yamlfile.Options{})
	findings := FindingsOf(err, v.Position)
	for _, w := range unused {
		findings = append(findings, Finding{Position: w.Position, Message: w.Cause(), Warning: w.RepeatedAt > 0})
	}
	return findings
}
