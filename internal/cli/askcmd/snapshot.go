package askcmd

import (
	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/format"
	"earmark.dev/earmark/internal/snapshot"
)

func snapshotCommand() *cobra.Command {
	var source connect.Source
	c := &cobra.Command{
		Use:   "snapshot",
		Short: "Save the cluster's Nodes, features and rules, for use with --snapshot",
		Long: `Write to standard output all that plan, explain, fleet, diff and features read, so that
they can run with no cluster. Of a pod it holds only the name, the Node, and what ties
it to that Node.

Exit codes: 0; 1 if the cluster cannot be read, 2 for a wrong command line.`,
		Example: "  earmark snapshot > cluster.json\n  earmark plan -f rules.yaml --snapshot cluster.json",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			s, err := source.Open(c)
			if err != nil {
				return err
			}
			saved, err := take(c, s)
			if saved.Notes = s.Finish(); err != nil {
				return err
			}
			return format.Compact(c.OutOrStdout(), saved)
		},
	}
	source.Add(c)
	source.AddConfig(c)
	return c
}

func take(c *cobra.Command, s *connect.Session) (saved snapshot.Snapshot, err error) {
	s.NoteAssumptions()
	store, err := s.Fleet()
	if err != nil {
		return saved, err
	}
	s.Progress.Say("Saving features")
	contents, err := store.Save(c.Context(), s.Clients)
	if err != nil {
		return saved, err
	}
	saved = snapshot.Snapshot{Format: snapshot.Format, Taken: s.Now, Settings: s.Settings, Cluster: *contents}
	saved.Pods, err = s.Pods(nil)
	return saved, err
}
