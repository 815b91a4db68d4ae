// Package askcmd holds the commands that ask a cluster, or a saved one, "why?" and "what if?". None of them writes to it.
package askcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/format"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/words"
)

// exitNo is the exit code of a command that has answered, and whose answer is "no".
const exitNo = 3

// Commands returns them all, in the order of their use.
func Commands() []*cobra.Command {
	return []*cobra.Command{statusCommand(), explainCommand(), planCommand(), fleetCommand(), diffCommand(), snapshotCommand(), dryrunCommand(), testCommand()}
}

// question is the flags that the commands share.
type question struct {
	source   connect.Source
	output   format.Format
	selector selector
	all      bool
}

func (q *question) add(c *cobra.Command) {
	q.source.Add(c)
	q.output.Register(c, "json or yaml")
}

func (q *question) addSelector(c *cobra.Command) {
	q.selector.Selector = labels.Everything()
	c.Flags().VarP(&q.selector, "selector", "l", "tell only of the Nodes with these labels")
}

func (q *question) addAll(c *cobra.Command) {
	c.Flags().BoolVar(&q.all, "all", false, "cut no list short")
}

// most is how many of a list to show.
func (q *question) most(usually, length int) int {
	if q.all || length <= usually+1 {
		return length
	}
	return usually
}

// some is a list of names on about one line.
func (q *question) some(names []string) string { return words.Some(names, q.most(4, len(names))) }

// ask opens a session, gets an answer, and shows it after the session's notes.
func ask[T any](c *cobra.Command, q *question, find func(*connect.Session) (T, error), draw func(*view.Page, T)) (answer T, err error) {
	session, err := q.source.Open(c)
	if err != nil {
		return answer, err
	}
	answer, err = find(session)
	if session.Finish(); err != nil {
		return answer, err
	}
	return answer, view.Show(c.OutOrStdout(), q.output, answer, draw)
}

// verdict is the result of a command whose answer can be "no".
func verdict(yes bool) error {
	if yes {
		return nil
	}
	return daemon.Exit(exitNo, nil)
}

func usage(format string, args ...any) error {
	return daemon.Exit(daemon.ExitUsage, fmt.Errorf(format, args...))
}

// nodeName also takes a name as kubectl get -o name prints it.
func nodeName(argument string) string { return strings.TrimPrefix(argument, "node/") }

// kindColumn is a key's kind, as wide as the widest.
func kindColumn(kind nodeplan.Kind) string { return fmt.Sprintf("%-11s", kind) }

// selector is the value of -l.
type selector struct{ labels.Selector }

func (s *selector) Set(text string) error {
	parsed, err := labels.Parse(text)
	if err == nil {
		s.Selector = parsed
	}
	return err
}

func (s *selector) Type() string { return "selector" }

// clause ends a sentence about finding no Node.
func (s *selector) clause() string {
	if s.Empty() {
		return ""
	}
	return " with the labels " + s.String()
}
