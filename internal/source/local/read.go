package local

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"time"

	"earmark.dev/earmark/internal/source/hostfs"
)

// The limits keep the agent within its memory, and the labels within what the API server stores.
const (
	maxFileSize = 64 << 10
	// These are for the whole folder.
	maxFiles   = 10_000
	maxEntries = 10_000
	maxText    = 1 << 20
)

var errLeavesFolder = errors.New("a link must be relative and stay inside the folder")

// reading is what a file said at one time. The zero value is a file that is not there.
type reading struct {
	text     string
	modified time.Time
	entries  []entry
	warnings []string
	err      error
}

// readFolder reads each file, and returns the time of the latest write. It parses only what differs from known.
// A folder that is past a limit fails as a whole, since no one file is at fault.
func readFolder(path string, known map[string]*file) (readings map[string]reading, modified time.Time, err error) {
	root, err := os.OpenRoot(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, time.Time{}, nil
	} else if err != nil {
		return nil, time.Time{}, err
	}
	defer root.Close()
	// A folder that opens but cannot be listed, such as a mount of one since deleted, is not known to be empty.
	names, err := list(root)
	if err != nil {
		return nil, time.Time{}, fmt.Errorf("%s: %w", path, err)
	}
	if info, err := root.Stat("."); err == nil {
		modified = info.ModTime()
	}
	readings = make(map[string]reading, len(names))
	var entries, size int
	for _, name := range names {
		r := readFile(root, name)
		switch old := known[name]; {
		case r.err != nil:
			r = reading{err: fmt.Errorf("%s/%s: %w", path, name, r.err)}
		case r.text == "":
		case old != nil && old.text == r.text:
			r.text, r.entries, r.warnings, r.err = old.text, old.entries, old.warnings, old.err
		default:
			r.entries, r.warnings, r.err = parse(path+"/"+name, r.text)
		}
		if entries += len(r.entries); entries > maxEntries {
			return nil, time.Time{}, fmt.Errorf("%s: its files have more than %d entries in all", path, maxEntries)
		}
		if size += len(r.text); size > maxText {
			return nil, time.Time{}, fmt.Errorf("%s: its files have more than %d MiB in all", path, maxText>>20)
		}
		if readings[name] = r; r.modified.After(modified) {
			modified = r.modified
		}
	}
	return readings, modified, nil
}

// list returns the names that are not hidden.
func list(root *os.Root) (names []string, err error) {
	dir, err := root.Open(".")
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	for len(names) <= maxFiles {
		more, err := dir.Readdirnames(maxFiles)
		if errors.Is(err, io.EOF) {
			return names, nil
		} else if err != nil {
			return nil, err
		}
		for _, name := range more {
			if !strings.HasPrefix(name, ".") {
				names = append(names, name)
			}
		}
	}
	return nil, fmt.Errorf("it has more than %d files", maxFiles)
}

// readFile gives the zero reading for anything but a regular file. It does not parse.
func readFile(root *os.Root, name string) reading {
	info, err := root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !info.Mode().IsRegular():
		return reading{}
	case err != nil && !errors.As(err, new(syscall.Errno)):
		// os.Root does not export this error, but it is the only one that the kernel did not give.
		return reading{err: errLeavesFolder}
	case err != nil:
		return reading{err: err}
	}
	// Without O_NONBLOCK, a pipe put in the file's place would block for ever.
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return reading{}
	} else if err != nil {
		return reading{err: err}
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return reading{err: err}
	}
	if len(data) > maxFileSize {
		return reading{err: fmt.Errorf("larger than %d KiB", maxFileSize>>10)}
	}
	return reading{text: hostfs.Decode(data), modified: info.ModTime()}
}
