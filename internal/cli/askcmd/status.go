package askcmd

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"earmark.dev/earmark/internal/checkup"
	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/version"
	"earmark.dev/earmark/internal/words"
)

func statusCommand() *cobra.Command {
	var q question
	c := &cobra.Command{
		Use:   "status",
		Short: "Show what is wrong with the install, and what to do next",
		Long: `Show nodes that are silent or held, failing rules, brakes, competing writers, outdated
CRDs and version skew.

Exit codes: 0, or 3 if there is a problem; 1 if there is no answer, 2 for a wrong
command line.`,
		Example: "  earmark status\n  earmark status --context prod -l pool=training -o json",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			report, err := ask(c, &q, func(s *connect.Session) (*checkup.Report, error) {
				in := checkup.Input{Installed: s.Installed, Version: version.String(), Selector: q.selector.Selector, Progress: s.Progress.Count("Evaluating")}
				var group errgroup.Group
				group.Go(func() (err error) {
					in.Surroundings, err = checkup.Gather(c.Context(), s.Clients)
					return err
				})
				group.Go(func() (err error) {
					in.Store, err = s.Fleet()
					return err
				})
				if err := group.Wait(); err != nil {
					return nil, err
				}
				in.Now = s.Now
				return checkup.Check(in), nil
			}, q.drawStatus)
			if err != nil {
				return err
			}
			return verdict(report.Healthy())
		},
	}
	q.add(c)
	q.addSelector(c)
	q.addAll(c)
	return c
}

func (q *question) drawStatus(p *view.Page, r *checkup.Report) {
	controller := "none"
	if r.Version != "" {
		controller = r.Version + " in namespace " + r.Namespace
	}
	if r.Instance != "" {
		controller += ", instance " + r.Instance
	}
	type count struct {
		n    int
		what string
	}
	list := func(first string, counts ...count) string {
		parts := []string{first}
		for _, c := range counts {
			if c.n > 0 {
				parts = append(parts, fmt.Sprintf("%d %s", c.n, c.what))
			}
		}
		return strings.Join(parts, ", ")
	}
	n := r.Nodes
	p.Line(view.Plain, "Controller  ", controller)
	p.Line(view.Plain, "Nodes       ", list(fmt.Sprintf("%d of %d reporting", n.Reporting, n.All), count{n.Silent, "silent"}, count{n.Undiscovered, "never reported"}, count{n.Held, "held"}))
	p.Line(view.Plain, "Rules       ", list(words.Count(r.Rules.Objects, "object"), count{r.Rules.Failing, "failing"}, count{r.Rules.Braked, "braked"}))
	for _, f := range r.Findings {
		if p.Gap(); f.Problem {
			p.Line(view.Red, "PROBLEM  ", f.Summary)
		} else {
			p.Line(view.Yellow, "NOTE     ", f.Summary)
		}
		if len(f.Nodes) > 0 {
			p.Line(view.Plain, "  nodes  ", q.some(f.Nodes))
		}
		p.Verbatim("  next   ", f.Next)
	}
	if r.Healthy() {
		p.Gap()
		p.Line(view.Green, "", "No problem found.")
	}
}
