// Package prunecmd is `earmark prune`.
package prunecmd

import (
	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/prune"
)

// New returns the command.
func New() *cobra.Command {
	var flags connect.Flags
	settings := policy.Settings{Config: policy.DefaultConfig()}
	c := &cobra.Command{
		Use:   "prune",
		Short: "Remove every key that Earmark or NFD has put on the Nodes",
		Long: `Remove every label, annotation, taint, resource and condition that Earmark or NFD has put on the Nodes,
and the annotations that track them. Stop the controller first: prune refuses while it holds its Lease. No object is deleted.

Exit codes: 0 if every Node is clean, 1 if not, 2 for a wrong command line.`,
		Example: "  earmark prune --dry-run\n  earmark prune --instance gpu",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			settings.Instance, settings.Namespace = flags.Instance, flags.Namespace
			p, err := policy.New(settings)
			if err != nil {
				return err
			}
			clients, err := flags.Clients()
			if err != nil {
				return err
			}
			progress := view.NewProgress(c.ErrOrStderr())
			summary, err := prune.Run(c.Context(), clients, p, progress.Count("Pruning"))
			progress.Clear()
			if err != nil {
				return err
			}
			return summary.Report(c.OutOrStdout())
		},
	}
	flags.Add(c)
	c.Flags().BoolVar(&settings.Config.NoPublish, "dry-run", false, "count what would be removed, and write nothing")
	c.Flags().StringSliceVar(&settings.Config.ExtraLabelNs, "extra-label-ns", nil, "the controller's extraLabelNs; needed only for node-restriction.kubernetes.io")
	return c
}
