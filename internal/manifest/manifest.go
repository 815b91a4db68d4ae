// Package manifest reads rules, groups, NodeFeatures and feature dumps from files, folders and standard input,
// in the forms that people save them, and keeps their positions for messages.
package manifest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	nfdapi "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/yamlfile"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// StdinName is what messages call standard input.
const StdinName = "<stdin>"

// Files is the content of some files, in the order read.
type Files struct {
	// Names are the files that were read.
	Names []string
	// Content is each file that has Others, as it was read.
	Content  map[string][]byte
	Rules    []Rules
	Features []Features
	// Others are the documents of any other kind, or of none.
	Others   []yamlfile.Value
	Findings []Finding

	// latest is the index in Rules of the last object of each identity.
	latest map[identity]int
}

// Rules is a NodeFeatureRule, a NodeRule or a NodeFeatureGroup.
type Rules struct {
	rule.Source
	// Namespace is set only for a group.
	Namespace   string
	Annotations map[string]string
	Document    yamlfile.Value
}

// Features is a NodeFeature, or a feature dump in the form of one.
type Features struct {
	// Node is the node's name. A dump that has none takes its file's.
	Node   string
	Object nfdapi.NodeFeature
	// Position and Labels, which is spec.labels, are all that is kept of the document, as it takes megabytes.
	Position yamlfile.Position
	Labels   yamlfile.Value
}

// Load reads each path: a file, Stdin, or a folder's .yaml, .yml, .json and .conf files, with recursive its
// subfolders' too. The error is for a path that cannot be read. Faults in what was read are Findings.
func Load(paths []string, stdin io.Reader, recursive bool) (*Files, error) {
	f := &Files{}
	var errs []error
	for _, path := range paths {
		if path == Stdin {
			errs = append(errs, f.read(StdinName, stdin))
		} else if info, err := os.Stat(path); err != nil || !info.IsDir() {
			errs = append(errs, f.open(path))
		} else {
			before := len(f.Names)
			if err = f.folder(path, recursive); err == nil && len(f.Names) == before {
				err = fmt.Errorf("%s holds no .yaml, .yml, .json or .conf file", path)
			}
			errs = append(errs, err)
		}
	}
	return f, errors.Join(errs...)
}

func (f *Files) folder(dir string, recursive bool) error {
	entries, err := os.ReadDir(dir)
	errs := []error{err}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.Name()[0] == '.':
		case entry.IsDir() && recursive:
			errs = append(errs, f.folder(path, true))
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json", ".conf"}, filepath.Ext(path)):
			errs = append(errs, f.open(path))
		}
	}
	return errors.Join(errs...)
}

func (f *Files) open(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return f.read(path, file)
}

func (f *Files) read(name string, r io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(r, yamlfile.MaxSize+1))
	if err == nil {
		f.Add(name, data)
	}
	return err
}

// Add reads the content of one more file.
func (f *Files) Add(name string, data []byte) {
	if f.Content == nil {
		f.Content, f.latest = map[string][]byte{}, map[identity]int{}
	}
	f.Names = append(f.Names, name)
	others := len(f.Others)
	docs, err := yamlfile.Parse(name, data)
	for _, doc := range docs {
		f.document(doc, header{})
	}
	if len(f.Others) > others {
		f.Content[name] = data
	}
	f.Findings = append(f.Findings, FindingsOf(err, yamlfile.Position{File: name})...)
}

// Err joins the findings that are not warnings.
func (f *Files) Err() error {
	var errs []error
	for _, finding := range f.Findings {
		if !finding.Warning {
			errs = append(errs, errors.New(finding.String()))
		}
	}
	return errors.Join(errs...)
}

// Applied returns the rules as applying the files in order would leave them: of two with one name, the later.
func (f *Files) Applied() []Rules {
	var applied []Rules
	for i, r := range f.Rules {
		if f.latest[r.identity()] == i {
			applied = append(applied, r)
		}
	}
	return applied
}

type identity struct {
	kind            rule.Kind
	namespace, name string
}

func (r Rules) identity() identity { return identity{r.Kind, r.Namespace, r.Name} }

// Locate turns a problem of the compiled object into a finding in its file.
func (r Rules) Locate(p rule.Problem) Finding {
	finding := At(r.Document, p.Path, "%s", p.Message)
	finding.Warning = p.Warning
	return finding
}
