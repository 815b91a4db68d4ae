package view

import (
	"fmt"
	"io"
	"sync"
	"time"

	"earmark.dev/earmark/internal/printable"
)

// Progress is one line on a terminal that says what is going on, and is silent anywhere else.
// It is safe for concurrent use.
type Progress struct {
	out      io.Writer
	terminal bool

	mu    sync.Mutex
	shown time.Time
}

// NewProgress writes to out, which is usually standard error.
func NewProgress(out io.Writer) *Progress {
	_, terminal := terminalWidth(out)
	return &Progress{out: out, terminal: terminal}
}

// Say replaces the line.
func (p *Progress) Say(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.say(text)
}

func (p *Progress) say(text string) {
	if p.terminal {
		p.shown = time.Now()
		fmt.Fprint(p.out, "\r\x1b[K", text)
	}
}

// Count returns a function that shows how far some work on Nodes has come.
func (p *Progress) Count(work string) func(done, all int) {
	return func(done, all int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.terminal && time.Since(p.shown) > 100*time.Millisecond {
			p.say(fmt.Sprintf("%s: %d of %d Nodes", work, done, all))
		}
	}
}

// Clear takes the line away, as must be done before any other output.
func (p *Progress) Clear() { p.Say("") }

// Remark writes a note or a warning that stays, on a terminal or not. It is one line, for grep and for editors.
func (p *Progress) Remark(lead, text string) {
	page := NewPage(p.out)
	page.put(Yellow, printable.Line(lead+": "+text))
	p.mu.Lock()
	defer p.mu.Unlock()
	p.say("")
	fmt.Fprint(p.out, page)
}
