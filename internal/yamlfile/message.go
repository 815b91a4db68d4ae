package yamlfile

import (
	"fmt"
	"strconv"
	"strings"
)

// Position is a place in a file.
type Position struct {
	File string
	// Line counts from 1. It is 0 if unknown.
	Line int
	// Path is like spec.rules[0].labels["example.com/gpu"], and empty for a whole document.
	Path string
}

func (p Position) String() string {
	text := p.File
	if p.Line > 0 {
		text += ":" + strconv.Itoa(p.Line)
	}
	if p.Path != "" {
		text += ": " + p.Path
	}
	return text
}

// Error is a fault at one place. Decode joins them with errors.Join.
type Error struct {
	Position
	Err error
}

func (e *Error) Error() string { return e.Position.String() + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// String hides the Position's, which klog would print in place of the whole message.
func (e *Error) String() string { return e.Error() }

// Warning is a key whose value was not used.
type Warning struct {
	Position
	Key string
	// RepeatedAt is the line of the later key that overrides this one. It is 0 for an unknown key.
	RepeatedAt int
	// Nearest is the known key that an unknown one resembles, if any.
	Nearest string
}

// Cause says what is wrong, without the position.
func (w Warning) Cause() string {
	switch {
	case w.RepeatedAt > 0:
		return fmt.Sprintf("duplicate key; the one on line %d is used", w.RepeatedAt)
	case w.Nearest != "":
		return fmt.Sprintf("unknown key; did you mean %q?", w.Nearest)
	}
	return "unknown key"
}

func (w Warning) String() string { return w.Position.String() + ": " + w.Cause() }

// Nearest returns the known name that word is most likely a slip for, or "" if none is close.
func Nearest(word string, known []string) string {
	best, limit := "", max(2, len(word)/3)
	for _, name := range known {
		if len(word) > len(name)+limit {
			continue
		}
		if d := distance(strings.ToLower(word), strings.ToLower(name)); d <= limit && d < len(name) {
			best, limit = name, d-1
		}
	}
	return best
}

// distance is Levenshtein's, over bytes.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
