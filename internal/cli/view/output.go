package view

import (
	"io"

	"earmark.dev/earmark/internal/cli/format"
)

// Show writes an answer in the form that -o chose. draw puts it on a page for people.
func Show[T any](out io.Writer, f format.Format, answer T, draw func(*Page, T)) error {
	if f != format.Readable {
		return format.Encode(out, f, answer)
	}
	page := NewPage(out)
	draw(page, answer)
	_, err := io.WriteString(out, page.String())
	return err
}
