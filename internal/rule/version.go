package rule

import (
	"cmp"
	"fmt"
	"strings"
)

// Version is the leading numbers of a version, such as 5.14.0 of 5.14.0-427.el9.x86_64.
type Version string

// ParseVersion reads an optional "v" and numbers joined by dots, and returns what follows them too.
func ParseVersion(s string) (v Version, rest string, err error) {
	text := strings.TrimPrefix(s, "v")
	end := 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; '0' <= c && c <= '9' {
			end = i + 1
		} else if c != '.' || end != i || i == 0 {
			break
		}
	}
	if end == 0 {
		return "", "", fmt.Errorf("%q is not a version", s)
	}
	return Version(text[:end]), text[end:], nil
}

// Compare orders versions number by number. A missing number is 0.
func (v Version) Compare(o Version) int {
	for a, b := string(v), string(o); a != "" || b != ""; {
		var x, y string
		x, a, _ = strings.Cut(a, ".")
		y, b, _ = strings.Cut(b, ".")
		x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		if c := cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)); c != 0 {
			return c
		}
	}
	return 0
}
