// Package printable keeps text from a node or a rule from acting on the terminal, log or annotation that shows it.
package printable

import (
	"strconv"
	"strings"
	"unicode"
)

// Line writes out line breaks, escapes and other characters that do not print, as Go does. Invalid UTF-8 becomes U+FFFD.
func Line(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
