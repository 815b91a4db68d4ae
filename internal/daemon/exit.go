package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/printable"
)

// ExitUsage is the exit code for a wrong command line. Other errors give 1 unless they say otherwise.
const ExitUsage = 2

// ErrDone ends a program with success, as after printing its version.
var ErrDone = errors.New("done")

type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

// Exit returns an error that ends the program with that code. With a nil cause, nothing is printed.
func Exit(code int, cause error) error { return exitError{code, cause} }

// ExitCode is the code with which err ends a program.
func ExitCode(err error) int {
	if err == nil || errors.Is(err, ErrDone) {
		return 0
	}
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	return 1
}

// Main runs a program until it returns, cancelling its context on SIGINT or SIGTERM, and gives its exit code.
func Main(program string, run func(context.Context) error) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal then ends the process at once.
	context.AfterFunc(ctx, stop)
	defer klog.Flush()

	return Report(os.Stderr, program, run(ctx))
}

// Report prints the error with which a program ends, if it has one to show, and gives the exit code.
func Report(out io.Writer, program string, err error) int {
	code := ExitCode(err)
	if code != 0 && err.Error() != "" {
		// An error may quote a node, a rule or a server.
		for line := range strings.SplitSeq(program+": "+err.Error(), "\n") {
			fmt.Fprintln(out, printable.Line(line))
		}
	}
	return code
}
