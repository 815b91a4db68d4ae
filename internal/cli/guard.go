package cli

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/words"
)

// grace is how long an interrupted command has to end by itself, and so to say how far it came.
const grace = 500 * time.Millisecond

// guard gives a command and those below it the manners that all share.
func guard(c *cobra.Command) {
	for _, below := range c.Commands() {
		guard(below)
	}
	if check := c.Args; check != nil {
		c.Args = func(c *cobra.Command, args []string) error { return usageError(c, checkArgs(c, check, args)) }
	}
	if c.RunE != nil {
		c.RunE = interruptible(c.RunE)
	}
}

// checkArgs says what a command takes, which cobra's errors do not.
func checkArgs(c *cobra.Command, check cobra.PositionalArgs, args []string) error {
	err := check(c, args)
	switch {
	case err != nil && strings.HasPrefix(err.Error(), "accepts "):
		return fmt.Errorf("got %s; write %s", words.Count(len(args), "argument"), strings.TrimSuffix(c.UseLine(), " [flags]"))
	case err == nil || !strings.HasPrefix(err.Error(), "unknown command"):
		return err
	case c.Flags().ShorthandLookup("f") != nil:
		return fmt.Errorf("unexpected argument %q; each file needs its own -f", args[0])
	}
	return fmt.Errorf("unexpected argument %q", args[0])
}

// interruptible ends a command on a signal, even while it computes or waits for standard input.
func interruptible(run func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) error {
		ended := make(chan error, 1)
		go func() { ended <- run(c, args) }()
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
