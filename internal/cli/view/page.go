// Package view is how commands show things: wrapped text with colour on a terminal, JSON or YAML, and progress.
package view

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"earmark.dev/earmark/internal/printable"
)

// Style is a colour or a weight, as a terminal's code.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

const widest = 100

// Page collects lines for people.
type Page struct {
	text   strings.Builder
	width  int
	colour bool
}

// NewPage returns a page that suits out.
func NewPage(out io.Writer) *Page {
	width, terminal := terminalWidth(out)
	if !terminal || width < 40 {
		width = widest
	}
	return &Page{width: min(width, widest), colour: terminal && os.Getenv("NO_COLOR") == ""}
}

func terminalWidth(w io.Writer) (width int, terminal bool) {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	width, _, err := term.GetSize(int(file.Fd()))
	return width, err == nil
}

// Line writes text after lead, and wraps it so that it stays clear of lead. No word is split, so keys can be copied.
func (p *Page) Line(style Style, lead, text string) {
	line, indent := printable.Line(lead), utf8.RuneCountInString(lead)
	for i, word := range strings.Split(printable.Line(text), " ") {
		switch {
		case i == 0:
		case utf8.RuneCountInString(line)+1+utf8.RuneCountInString(word) > p.width:
			p.put(style, line)
			line = strings.Repeat(" ", indent)
		default:
			line += " "
		}
		line += word
	}
	p.put(style, line)
}

// Linef is Line with a format.
func (p *Page) Linef(style Style, lead, format string, args ...any) {
	p.Line(style, lead, fmt.Sprintf(format, args...))
}

func (p *Page) put(style Style, line string) {
	if line = strings.TrimRight(line, " "); p.colour && style != Plain {
		line = "\x1b[" + string(style) + "m" + line + "\x1b[0m"
	}
	p.text.WriteString(line + "\n")
}

// Gap leaves an empty line, unless the page is empty.
func (p *Page) Gap() {
	if p.text.Len() > 0 {
		p.text.WriteByte('\n')
	}
}

// Heading begins a part.
func (p *Page) Heading(format string, args ...any) {
	p.Gap()
	p.Linef(Bold, "", format, args...)
}

func (p *Page) String() string { return p.text.String() }

// Verbatim writes a line that is not wrapped, such as a command to copy.
func (p *Page) Verbatim(lead, text string) { p.put(Plain, printable.Line(lead+text)) }

// Tabbed writes the program's own words with tabs between them.
func (p *Page) Tabbed(words ...string) { p.put(Bold, strings.Join(words, "\t")) }
