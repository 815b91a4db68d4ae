// Package hostfs reads a host's files under a root directory, and tells a file that is absent from one that is
// unreadable. The first unreadable file fails the whole reading, so no probe can publish half an answer.
package hostfs

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"earmark.dev/earmark/internal/feature"
)

// Root is the directory that stands for the host's "/". Symbolic links resolve inside it, except that a top-level
// link to its own name, such as proc -> /proc, leads to this process's directory of that name.
type Root string

// Reader returns a function that runs read on the root directory, and fails if anything was unreadable.
func (r Root) Reader(read func(host Dir) *feature.Set) func() (*feature.Set, error) {
	return func() (*feature.Set, error) {
		host := r.Dir()
		set := read(host)
		if err := host.Err(); err != nil {
			return nil, err
		}
		return set, nil
	}
}

// Dir starts a reading.
func (r Root) Dir() Dir {
	return Dir{at: place{root: strings.TrimSuffix(filepath.Clean(string(r)), "/"), plain: map[string]bool{}}, failure: new(error)}
}

// Dir is a directory of the host during one reading. Its methods report an unreadable file as not found, and
// record the error for Err.
type Dir struct {
	at      place
	failure *error
}

// Err returns the first failure of the reading.
func (d Dir) Err() error { return *d.failure }

// Fail records that the reading cannot be trusted.
func (d Dir) Fail(err error) {
	if *d.failure == nil {
		*d.failure = err
	}
}

// Failf records that the content of a file makes no sense.
func (d Dir) Failf(name, format string, args ...any) {
	d.Fail(fmt.Errorf("%s/%s: %s", d.at, name, fmt.Sprintf(format, args...)))
}

// found records err unless it says that name is absent.
func (d Dir) found(name string, err error) bool {
	switch {
	case err == nil:
		return true
	case !errors.Is(err, fs.ErrNotExist):
		d.Fail(err)
	case d.at.path == "":
		d.checkMounted(name)
	}
	return false
}

// checkMounted fails if name is missing only because the file system that would hold it is.
func (d Dir) checkMounted(name string) {
	top, _, _ := strings.Cut(name, "/")
	if top != "sys" && top != "proc" && top != "etc" {
		return
	}
	mount, err := d.at.resolve(top, true)
	if err == nil {
		_, err = mount.list(1)
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s/%s is missing or empty: the host's /%s must be mounted there", d.at, top, top)
	}
	d.Fail(err)
}

// Try returns a file's content, and leaves the judging of errors to the caller.
func (d Dir) Try(name string) ([]byte, error) { return d.at.read(name) }

// Text returns a file's content without surrounding space. The errors listed as normal count as absence.
func (d Dir) Text(name string, normal ...error) (string, bool) {
	content, err := d.at.read(name)
	if slices.ContainsFunc(normal, func(e error) bool { return errors.Is(err, e) }) || !d.found(name, err) {
		return "", false
	}
	return strings.TrimSpace(string(content)), true
}

// Value is Text, with "" for an absent file.
func (d Dir) Value(name string, normal ...error) string {
	text, _ := d.Text(name, normal...)
	return text
}

// Required is Text for a file that every Linux host has, and that is never blank.
func (d Dir) Required(name string) string {
	text := d.Value(name)
	if text == "" {
		d.Failf(name, "missing or empty")
	}
	return text
}

// Int returns the decimal number in a file.
func (d Dir) Int(name string, normal ...error) (int64, bool) {
	text, ok := d.Text(name, normal...)
	if !ok {
		return 0, false
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		d.Failf(name, "%.40q is not a number", text)
	}
	return n, err == nil
}

// Copy adds to attributes each file prefix+name that exists, under its name.
func (d Dir) Copy(attributes map[string]string, prefix string, names ...string) {
	for _, name := range names {
		if text, ok := d.Text(prefix + name); ok {
			attributes[name] = text
		}
	}
}

// Sub returns the directory of that name, as part of the same reading.
func (d Dir) Sub(name string) (Dir, bool) {
	at, err := d.at.find(name)
	return Dir{at, d.failure}, d.found(name, err)
}

// Exists reports whether there is anything of that name.
func (d Dir) Exists(name string) bool {
	_, ok := d.Sub(name)
	return ok
}

// Link returns the last part of the target of a symbolic link, or "" if there is no such link.
func (d Dir) Link(name string) string {
	parent, ok := d.Sub(path.Dir(name))
	if !ok {
		return ""
	}
	target, err := os.Readlink(parent.at.String() + "/" + path.Base(name))
	if errors.Is(err, unix.EINVAL) || !parent.found(name, err) {
		return ""
	}
	return path.Base(target)
}

// Names lists the directory in name order.
func (d Dir) Names() []string {
	names, err := d.at.list(0)
	d.Fail(err)
	return names
}
