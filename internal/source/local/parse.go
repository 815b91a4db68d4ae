package local

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"earmark.dev/earmark/internal/source/deadline"
)

// maxWarnings is for each file. One that needs more is hardly a feature file.
const maxWarnings = 5

// entry is one key=value line, with the directives that cover it.
type entry struct {
	key, value         string
	text               string // the whole line, trimmed
	line               int
	expiry             time.Time // zero for never
	noLabel, noFeature bool
	// unterminated marks a last line without a newline, which a writer may not have finished.
	unterminated bool
}

// parse reads a feature file. With an error it still returns the entries that the fault does not cover.
func parse(name, text string) (entries []entry, warnings []string, err error) {
	if strings.ContainsRune(text, 0) {
		return nil, nil, errors.New(name + ": it has NUL bytes, so it is not a text file")
	}
	var next entry
	var badExpiry error
	warn := func(message string) {
		if len(warnings) < maxWarnings {
			warnings = append(warnings, fmt.Sprintf("%s:%d: %s", name, next.line, message))
		}
	}
	for raw := range strings.Lines(strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")) {
		next.line++
		line := strings.TrimSpace(raw)
		directive, isDirective := strings.CutPrefix(line, "# +")
		key, value, hasValue := strings.Cut(directive, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch {
		case isDirective && key == "no-label":
			next.noLabel = true
		case isDirective && key == "no-feature":
			next.noFeature = true
		case isDirective && key == "expiry-time":
			if next.expiry, badExpiry = time.Parse(time.RFC3339, value); badExpiry != nil && err == nil {
				err = fmt.Errorf("%s:%d: expiry-time: %.60q is not a time such as 2030-01-31T12:00:00Z", name, next.line, value)
			}
		case isDirective:
			warn(fmt.Sprintf("unknown directive %.60q; known are expiry-time, no-label and no-feature", key))
		case line == "" || line[0] == '#':
		case key == "":
			warn("no key before the =")
		default:
			if !hasValue {
				value = "true"
			}
			next.key, next.value, next.text, next.unterminated = key, value, line, !strings.HasSuffix(raw, "\n")
			if badExpiry == nil {
				entries = append(entries, next)
			}
			next.noLabel, next.noFeature = false, false
		}
	}
	return entries, warnings, err
}

// inForce returns the entry that counts for each key.
func inForce(entries []entry, now time.Time) map[string]entry {
	out := map[string]entry{}
	// As in NFD, no-label and no-feature pass over expired entries to the next one.
	var noLabel, noFeature bool
	for _, e := range entries {
		noLabel, noFeature = noLabel || e.noLabel, noFeature || e.noFeature
		if deadline.Due(e.expiry, now) {
			continue
		}
		e.noLabel, e.noFeature = noLabel, noFeature
		out[e.key] = e
		noLabel, noFeature = false, false
	}
	return out
}
