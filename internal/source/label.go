package source

import (
	"strings"
	"time"

	"earmark.dev/earmark/internal/report"
)

// SettleTime is how long a file must be left alone before what it lacks counts as removed.
const SettleTime = 800 * time.Millisecond

// Label is a label that a source asks for. It may not be valid.
type Label struct {
	Key, Value string
	// Origin is as in report.Report. It is empty for a built-in label.
	Origin string
	// Where is the place to name in a message.
	Where string
}

// Origin joins a prefix of report's and a file's name. Names are made valid UTF-8 here, as two that the encoder made
// equal would be a repeated key in the stored JSON, which readers refuse.
func Origin(prefix, file string) string { return prefix + strings.ToValidUTF8(file, "\ufffd") }

// Labelled is the answer of a source whose labels people write.
type Labelled struct {
	// Labels are in order: a later one wins.
	Labels     []Label
	Unreadable []report.Unreadable
	Warnings   []string
}
