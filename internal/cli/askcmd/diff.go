package askcmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/census"
	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/view"
)

func diffCommand() *cobra.Command {
	var q question
	c := &cobra.Command{
		Use:   "diff NODE NODE",
		Short: "Compare two nodes' features",
		Long: `Compare two nodes' features, shared sets included.

Exit codes: 0 if they are the same, 3 if not; 1 if there is no answer, 2 for a wrong
command line.`,
		Example:           "  earmark diff gpu-1 gpu-7\n  earmark diff gpu-1 gpu-7 --all",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: q.source.CompleteNodes(2),
		RunE: func(c *cobra.Command, args []string) error {
			comparison, err := ask(c, &q, func(s *connect.Session) (census.Comparison, error) {
				first, err := readNode(s, args[0])
				if err != nil {
					return census.Comparison{}, err
				}
				second, err := readNode(s, args[1])
				return census.Compare(first, second), err
			}, q.drawComparison)
			if err != nil {
				return err
			}
			return verdict(len(comparison.Differences) == 0)
		},
	}
	q.add(c)
	q.addAll(c)
	q.source.AddOffline(c)
	return c
}

func (q *question) drawComparison(p *view.Page, c census.Comparison) {
	if len(c.Differences) == 0 {
		p.Heading("%s and %s have the same features", c.First, c.Second)
		return
	}
	p.Line(view.Red, "- ", "only on "+c.First)
	p.Line(view.Green, "+ ", "only on "+c.Second)
	type line struct {
		style      view.Style
		lead, text string
	}
	for _, d := range c.Differences {
		p.Heading("%s", d.Feature)
		for _, unknown := range d.Unknown {
			p.Line(view.Yellow, "  ? ", "could not be told on "+unknown)
		}
		var lines []line
		for _, element := range d.OnlyFirst {
			lines = append(lines, line{view.Red, "  - ", element})
		}
		for _, element := range d.OnlySecond {
			lines = append(lines, line{view.Green, "  + ", element})
		}
		// An attribute's two values go together.
		name := func(l line) string { return strings.SplitN(l.text, "=", 2)[0] }
		slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(name(a), name(b)) })
		shown := q.most(12, len(lines))
		for _, l := range lines[:shown] {
			p.Line(l.style, l.lead, l.text)
		}
		if shown < len(lines) {
			p.Linef(view.Faint, "  ", "and %d more; --all shows them", len(lines)-shown)
		}
	}
}
