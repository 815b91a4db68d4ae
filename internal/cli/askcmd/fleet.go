package askcmd

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/census"
	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/words"
)

func fleetCommand() *cobra.Command {
	var q question
	c := &cobra.Command{
		Use:   "fleet",
		Short: "Show the cluster's hardware by shape, with the odd ones out",
		Long: `Group the nodes by their machine, processors, memory, GPUs, adapters and disks, and name
those that differ from their like.

Exit codes: 0; 1 if there is no answer, 2 for a wrong command line.`,
		Example: "  earmark fleet\n  earmark fleet -l pool=training --all\n  earmark fleet --features dumps/",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			_, err := ask(c, &q, func(s *connect.Session) (census.Census, error) {
				store, err := s.Fleet()
				if err != nil {
					return census.Census{}, err
				}
				return census.Take(cluster.EachNode(store.Names(q.selector.Selector), s.Progress.Count("Comparing"), func(name string) census.Node {
					return featuresOf(s, store, name)
				})), nil
			}, q.drawCensus)
			return err
		},
	}
	q.add(c)
	q.addSelector(c)
	q.addAll(c)
	q.source.AddOffline(c)
	return c
}

func (q *question) drawCensus(p *view.Page, c census.Census) {
	var odd []string
	for _, shape := range c.Shapes {
		p.Heading("%s: %s", words.Count(len(shape.Nodes), "node"), shape.Machine)
		p.Line(view.Faint, "  ", q.some(shape.Nodes))
		// Processors and memory share a line, and each kind of device has its own.
		devices := slices.IndexFunc(shape.Hardware, func(part string) bool { return strings.HasSuffix(part, ")") })
		if devices < 0 {
			devices = len(shape.Hardware)
		}
		for _, line := range append([]string{strings.Join(shape.Hardware[:devices], ", ")}, shape.Hardware[devices:]...) {
			if line != "" {
				p.Line(view.Plain, "  ", line)
			}
		}
		for _, o := range shape.Odd {
			p.Line(view.Yellow, "  ! ", o.Summary+": "+q.some(o.Nodes))
			odd = append(odd, o.Nodes...)
		}
	}
	for _, untold := range c.Untold {
		p.Heading("%s could not be told: %s", words.Count(len(untold.Nodes), "node"), untold.Why)
		p.Line(view.Faint, "  ", q.some(untold.Nodes))
	}
	slices.Sort(odd)
	p.Heading("%s in %s, %s out", words.Count(c.Nodes, "node"), words.Count(len(c.Shapes), "shape"), words.Count(len(slices.Compact(odd)), "odd one"))
}
