package askcmd

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/census"
	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/hostcmd"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/words"
)

// featuresOf merges a node's NodeFeatures as the controller does.
func featuresOf(s *connect.Session, store *cluster.Store, name string) census.Node {
	in, _ := store.Input(name, s.Now)
	features, _, err := decide.New(store.Policy()).Features(in)
	if err != nil {
		features.RestUnknown = err.Error()
	}
	return census.Node{Name: name, Features: features}
}

// readNode fails for a node of which nothing is known.
func readNode(s *connect.Session, argument string) (census.Node, error) {
	store, err := s.Node(nodeName(argument))
	if err != nil {
		return census.Node{}, err
	}
	node := featuresOf(s, store, nodeName(argument))
	if len(node.Features.Sets) == 0 && node.Features.RestUnknown != "" {
		return node, fmt.Errorf("the features of %s are not known: %s", node.Name, node.Features.RestUnknown)
	}
	return node, nil
}

// Features returns `earmark features`, for this machine or a node.
func Features() *cobra.Command {
	var source connect.Source
	c := hostcmd.Features(func(c *cobra.Command, name string) (feature.Map, error) {
		s, err := source.Open(c)
		if err != nil {
			return nil, err
		}
		defer s.Finish()
		node, err := readNode(s, name)
		if err != nil {
			return nil, err
		}
		if why := node.Features.RestUnknown; why != "" {
			s.Progress.Remark("warning", "this is only a part of the features: "+why)
		}
		for _, name := range slices.Sorted(maps.Keys(node.Features.Unknown)) {
			s.Progress.Remark("warning", fmt.Sprintf("could not tell %s: %s", name, node.Features.Unknown[name]))
		}
		return node.Features.Sets, nil
	})
	source.Add(c)
	source.AddOffline(c)
	c.ValidArgsFunction = source.CompleteNodes(1)
	c.PreRunE = func(c *cobra.Command, args []string) error {
		// Without this, the answer would be about this machine.
		if len(args) == 0 && slices.ContainsFunc([]string{"kubeconfig", "context", "snapshot", "features"}, c.Flags().Changed) {
			return usage("say which node: %s NODE", c.CommandPath())
		}
		return nil
	}
	return c
}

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
