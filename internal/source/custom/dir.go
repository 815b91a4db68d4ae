package custom

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"earmark.dev/earmark/internal/source"
	"earmark.dev/earmark/internal/yamlfile"
)

// Dir is where NFD looks for files of rules.
const Dir = "/etc/kubernetes/node-feature-discovery/custom.d"

// readFile reads a file of rules, each of whose documents is a list.
func readFile(path string) (rules []Rule, warnings []string, err error) {
	docs, err := yamlfile.Read(path)
	errs := []error{err}
	for _, doc := range docs {
		more, found, err := Parse(doc)
		rules, warnings, errs = append(rules, more...), append(warnings, found...), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, nil, err
	}
	return rules, warnings, nil
}

// stamp changes when a file does. The zero value is a file that is not there.
type stamp struct{ modified, size int64 }

// survey returns the files of dir, which may be "". With an error it may still return some.
func survey(dir string) (map[string]stamp, error) {
	if dir == "" {
		return nil, nil
	}
	found := map[string]stamp{}
	err := list(dir, "", found)
	var size int64
	for _, s := range found {
		size += s.size
	}
	if size > MaxText {
		return nil, fmt.Errorf("%s: its files have more than %d KiB in all", dir, MaxText>>10)
	}
	return found, err
}

// list adds the files of dir/sub, and of one level of folders below dir, by their names below dir.
// Hidden names are skipped, as a ConfigMap mount has each file again under one.
func list(dir, sub string, into map[string]stamp) error {
	entries, err := os.ReadDir(filepath.Join(dir, sub))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, e := range entries {
		name := path.Join(sub, e.Name())
		if strings.HasPrefix(e.Name(), ".") {
			continue
		}
		switch info, statErr := os.Stat(filepath.Join(dir, name)); {
		case errors.Is(statErr, fs.ErrNotExist):
		case statErr != nil:
			err = errors.Join(err, statErr)
		case info.Mode().IsRegular():
			into[name] = stamp{info.ModTime().UnixNano(), info.Size()}
		case info.IsDir() && sub == "":
			err = errors.Join(err, list(dir, name, into))
		}
	}
	return err
}

// file is what is remembered of one file of rules.
type file struct {
	stamp stamp
	// quietAt is when the file will have been left alone for long enough to be whole. It is zero once it has.
	quietAt time.Time
	// rules are the last that were good, and loaded says that there have been such.
	rules    []Rule
	loaded   bool
	warnings []string
	err      error
}

// update reports whether the file's rules may have changed.
func (f *file) update(path string, current stamp, now time.Time) bool {
	if current != f.stamp {
		f.stamp, f.quietAt = current, now.Add(source.SettleTime)
		if modified := time.Unix(0, current.modified); current != (stamp{}) && modified.Before(now) {
			f.quietAt = modified.Add(source.SettleTime)
		}
	} else if f.quietAt.IsZero() && f.err == nil {
		return false
	}
	if now.Before(f.quietAt) {
		return false
	}
	f.quietAt = time.Time{}
	if current == (stamp{}) {
		*f = file{}
		return true
	}
	var rules []Rule
	failedBefore := f.err != nil
	if rules, f.warnings, f.err = readFile(path); f.err == nil {
		f.rules, f.loaded = rules, true
	}
	return f.err == nil || !failedBefore
}
