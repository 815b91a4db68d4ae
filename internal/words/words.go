// Package words puts counts, lists and a Node's keys into the sentences that commands print.
package words

import (
	"fmt"
	"strings"

	"earmark.dev/earmark/internal/nodeplan"
)

// Count is "1 node" or "3 nodes". The s goes on the noun's last word.
func Count(n int, noun string) string { return fmt.Sprintf("%d %s", n, Agree(n, noun, noun+"s")) }

// Agree picks the form that goes with n.
func Agree(n int, one, many string) string {
	if n == 1 {
		return one
	}
	return many
}

// Some lists the first few names, and counts the rest.
func Some(names []string, most int) string {
	if len(names) <= most+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// Assigned is a key with its value as kubectl writes it, which for a taint is key=value:Effect.
func Assigned(key nodeplan.Key, value string) string {
	if key.Kind == nodeplan.Taint {
		taint := key.AsTaint(value)
		return taint.ToString()
	}
	return key.Name + "=" + value
}

// Detail is a condition's reason and message, or "".
func Detail(v nodeplan.Value) string {
	if v.Message == "" {
		return v.Reason
	}
	return v.Reason + ": " + v.Message
}

// WithDetail puts a detail, if there is one, in brackets after a text.
func WithDetail(text, detail string) string {
	if detail == "" {
		return text
	}
	return text + " (" + detail + ")"
}
