// Package migratecmd is `earmark migrate`.
package migratecmd

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"earmark.dev/earmark/internal/cli/askcmd"
	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/format"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/migrate"
	"earmark.dev/earmark/internal/words"
)

const exitNotReady = 3

type options struct {
	migrate.Options
	connect                connect.Flags
	output                 format.Format
	back, printValues, all bool
}

// New returns the command.
func New() *cobra.Command {
	var o options
	c := &cobra.Command{
		Use:   "migrate",
		Short: "Plan the move from NFD to Earmark, or back",
		Long: `Find NFD and its configuration, show what would change on the Nodes under Earmark, convert the settings to values
for Earmark's chart, and give the safe order of steps. With --back, check that the cluster is ready for NFD, and
give those steps. Nothing is written to the cluster.

Exit codes: 0 if the cluster is ready, 3 if a Node would change or something must be dealt with first;
1 if there is no answer, 2 for a wrong command line. With --print-values, 0 once they are printed.`,
		Example: `  earmark migrate --image registry.example.com/earmark:v0.1.0
  earmark migrate --print-values > earmark-values.yaml
  earmark migrate --back`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error { return o.run(c) },
	}
	o.connect.Add(c)
	o.output.Register(c, "json or yaml")
	f := c.Flags()
	f.Lookup("namespace").Usage = "Earmark's namespace; the default is earmark, and with --back to search all"
	f.StringVar(&o.NFDNamespace, "nfd-namespace", "", "NFD's `namespace`; the default is to search all")
	f.StringVar(&o.Image, "image", "", "Earmark's `image`, for the values")
	f.StringVar(&o.Chart, "chart", "", "`folder` of the chart that the steps install: Earmark's, or with --back NFD's")
	f.BoolVar(&o.back, "back", false, "plan the move back to NFD")
	f.BoolVar(&o.printValues, "print-values", false, "print only the values for Earmark's chart")
	f.BoolVar(&o.all, "all", false, "name every node and group")
	return c
}

func (o *options) check() error {
	if o.back && o.printValues {
		return errors.New("give --back or --print-values, not both")
	}
	for _, namespace := range []string{o.Namespace, o.NFDNamespace} {
		if faults := validation.IsDNS1123Label(namespace); namespace != "" && len(faults) > 0 {
			return fmt.Errorf("namespace %q: %s", namespace, strings.Join(faults, "; "))
		}
	}
	return nil
}

func (o *options) run(c *cobra.Command) error {
	o.Program, o.Kubeconfig, o.Context = c.Root().DisplayName(), o.connect.Kubeconfig, o.connect.Context
	o.Namespace, o.Instance = o.connect.Namespace, o.connect.Instance
	if err := o.check(); err != nil {
		return daemon.Exit(daemon.ExitUsage, err)
	}
	progress := view.NewProgress(c.ErrOrStderr())
	progress.Say("Reading workloads, Nodes, features and rules")
	plan, err := o.plan(c.Context())
	if progress.Clear(); err != nil {
		return err
	}
	if o.printValues {
		for _, n := range plan.Notes {
			if n.Blocks {
				progress.Remark("warning", n.Text)
			}
		}
		if plan.Underway {
			progress.Remark("warning", "The move is under way, so the values lack what has been removed of NFD. helm get values has those in use.")
		}
		if o.output == format.Readable {
			o.output = format.YAML
		}
		return format.Encode(c.OutOrStdout(), o.output, plan.Values)
	}
	if err := view.Show(c.OutOrStdout(), o.output, plan, o.draw); err != nil || plan.Ready {
		return err
	}
	return daemon.Exit(exitNotReady, nil)
}

func (o *options) plan(ctx context.Context) (*migrate.Plan, error) {
	clients, err := o.connect.Clients()
	if err != nil {
		return nil, err
	}
	if !o.back {
		return migrate.Forward(ctx, clients, o.Options)
	}
	settings, err := o.connect.Settings(ctx, clients)
	if err != nil {
		return nil, err
	}
	return migrate.Back(ctx, clients, settings, o.Options)
}

func (o *options) draw(p *view.Page, plan *migrate.Plan) {
	if plan.NFD != nil {
		p.Heading("%s", plan.NFD)
		for _, w := range plan.NFD.Workloads {
			p.Line(view.Plain, "  ", w.String())
		}
	}
	successor := "Earmark"
	if o.back {
		successor = "NFD"
	}
	p.Heading("Under %s, %d of %s would change", successor, plan.Changing(), words.Count(plan.Nodes, "node"))
	askcmd.DrawGroups(p, plan.Groups, o.all)
	drawNotes(p, "Deal with these first", view.Red, plan.Notes, true)
	drawNotes(p, "Take care", view.Plain, plan.Notes, false)
	p.Heading("Steps")
	for i, step := range plan.Steps {
		p.Line(view.Plain, fmt.Sprintf("%3d. ", i+1), step.Text)
		for _, command := range step.Commands {
			// A lead is never wrapped, so the command can be copied.
			p.Line(view.Green, "       "+command, "")
		}
	}
	if plan.Ready {
		p.Heading("Ready for %s", successor)
	} else {
		p.Heading("Not ready for %s; see above", successor)
	}
}

func drawNotes(p *view.Page, heading string, style view.Style, notes []migrate.Note, blocking bool) {
	for _, n := range notes {
		if n.Blocks != blocking {
			continue
		}
		if heading != "" {
			p.Heading("%s", heading)
			heading = ""
		}
		p.Line(style, "  - ", n.Text)
	}
}
