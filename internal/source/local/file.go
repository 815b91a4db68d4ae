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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"earmark.dev/earmark/internal/source"
)

const (
	maxFileSize = 64 << 10
	// maxLinger ends the wait for a file that is never quiet.
	maxLinger = 10 * time.Second
)

var errLeavesFolder = errors.New("a link must be relative and stay inside the folder")

// content is one reading of a file. The zero value is a file that is not there.
type content struct {
	text     string
	modified time.Time
}

// readFile gives the zero content for anything but a regular file.
func readFile(root *os.Root, name string) (content, error) {
	info, err := root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && !info.Mode().IsRegular():
		return content{}, nil
	case err != nil && !errors.As(err, new(syscall.Errno)):
		// os.Root does not export this error, but it is the only one that the kernel did not give.
		return content{}, errLeavesFolder
	case err != nil:
		return content{}, err
	}
	// Without O_NONBLOCK, a pipe put in the file's place would block for ever.
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return content{}, nil
	} else if err != nil {
		return content{}, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return content{}, err
	}
	if len(data) > maxFileSize {
		return content{}, fmt.Errorf("larger than %d bytes", maxFileSize)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return content{string(text), info.ModTime()}, err
}

// file is what is remembered of one name in the folder.
type file struct {
	content  content
	changed  time.Time
	entries  []entry
	warnings []string
	err      error
	shown    map[string]shown
}

// shown is an entry that is published, perhaps though the file no longer has it.
type shown struct {
	entry
	missingSince time.Time
}

func (f *file) observe(path string, c content, err error, now time.Time) {
	if err != nil {
		*f = file{changed: now, shown: f.shown, err: fmt.Errorf("%s: %w", path, err)}
		return
	}
	if c.text != f.content.text || !c.modified.Equal(f.content.modified) {
		f.content, f.changed = c, now
	}
	f.entries, f.warnings, f.err = parse(path, c.text)
}

// advance brings shown up to date, and calls wake with each time at which it may change by itself.
// Additions count at once and removals only once the file is quiet, since a file in mid-write lacks its end.
func (f *file) advance(now time.Time, wake func(time.Time)) {
	quietAt := f.changed.Add(source.SettleTime)
	quiet := !now.Before(quietAt)
	entries := f.entries
	if n := len(entries); n > 0 && !quiet && f.mayBeCut(entries[n-1]) {
		entries = entries[:n-1]
	}
	next := map[string]shown{}
	for key, e := range inForce(entries, now) {
		next[key] = shown{entry: e}
	}
	for key, old := range f.shown {
		if _, present := next[key]; present {
			continue
		}
		if old.missingSince.IsZero() || f.err != nil {
			old.missingSince = now
		}
		if f.err != nil || !quiet && now.Sub(old.missingSince) < maxLinger {
			next[key] = old
		}
	}
	f.shown = next
	if !quiet && f.err == nil {
		wake(quietAt)
	}
	for _, e := range f.entries {
		if e.expiry.After(now) {
			wake(e.expiry)
		}
	}
}

// mayBeCut reports whether an unterminated line could be the start of one that is already published.
func (f *file) mayBeCut(last entry) bool {
	if !last.unterminated {
		return false
	}
	for _, old := range f.shown {
		if strings.HasPrefix(old.text, last.text) && old.text != last.text {
			return true
		}
	}
	return false
}
