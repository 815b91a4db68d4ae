package yamlfile

import (
	"errors"
	"io/fs"
)

// LoadConfig reads a program's configuration as NFD's programs do: onto the defaults in into comes the file at
// path, which may be missing, and then overrides, the YAML or JSON of the -options flag. Keys match in any case.
func LoadConfig(path, overrides string, into any) ([]Warning, error) {
	var docs []Value
	if path != "" {
		var err error
		if docs, err = Read(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(docs) > 1 {
			return nil, docs[1].Errorf("a second document; a configuration file has only one")
		}
	}
	more, err := Parse("-options", []byte(overrides))
	if err != nil {
		return nil, err
	}
	var warnings []Warning
	var errs []error
	for _, doc := range append(docs, more...) {
		found, err := doc.Decode(into, Options{IgnoreCase: true})
		warnings, errs = append(warnings, found...), append(errs, err)
	}
	return warnings, errors.Join(errs...)
}
