package cli

import (
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/printable"
)

// grace is how long an interrupted command has to end by itself, and so to say how far it came.
const grace = 500 * time.Millisecond

// guard makes a command and those below it end on a signal, even while they compute or wait for standard input,
// and keeps text from a node, a rule or a server in their errors from acting on the terminal.
func guard(c *cobra.Command) {
	for _, below := range c.Commands() {
		guard(below)
	}
	run := c.RunE
	if run == nil {
		return
	}
	c.RunE = func(c *cobra.Command, args []string) error {
		ended := make(chan error, 1)
		go func() { ended <- asText(run(c, args)) }()
		select {
		case err := <-ended:
			return err
		case <-c.Context().Done():
		}
		select {
		case err := <-ended:
			return err
		case <-time.After(grace):
			return errors.New("interrupted")
		}
	}
}

func asText(err error) error {
	if err == nil {
		return nil
	}
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = printable.Line(line)
	}
	return daemon.Exit(daemon.ExitCode(err), errors.New(strings.Join(lines, "\n")))
}
