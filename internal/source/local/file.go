package local

import (
	"strings"
	"time"

	"earmark.dev/earmark/internal/source"
)

// maxLinger ends the wait for a file that is never quiet.
const maxLinger = 10 * time.Second

// file is what is remembered of one name in the folder.
type file struct {
	reading
	changed time.Time
	shown   map[string]shown
}

// shown is an entry that is published, perhaps though the file no longer has it.
type shown struct {
	entry
	missingSince time.Time
}

func (f *file) observe(r reading, now time.Time) {
	if r.text != f.text || !r.modified.Equal(f.modified) || (r.err == nil) != (f.err == nil) {
		f.changed = now
	}
	f.reading = r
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
