// Package cli assembles the earmark program from its commands.
package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/cli/askcmd"
	"earmark.dev/earmark/internal/cli/compatcmd"
	"earmark.dev/earmark/internal/cli/hostcmd"
	"earmark.dev/earmark/internal/cli/migratecmd"
	"earmark.dev/earmark/internal/cli/prunecmd"
	"earmark.dev/earmark/internal/cli/validatecmd"
	"earmark.dev/earmark/internal/controller"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/machines"
	"earmark.dev/earmark/internal/operator"
	"earmark.dev/earmark/internal/version"
)

const (
	forPeople = "people"
	inCluster = "cluster"
)

// New returns the root command. program is the name that it was started under.
func New(program string) *cobra.Command {
	root := &cobra.Command{
		Use:          "earmark",
		Short:        "Earmark keeps Nodes' labels, annotations, taints, resources and conditions true to their hardware.",
		Version:      version.String(),
		SilenceUsage: true,
		// Cobra's own check for an unknown command would not give the exit code of a wrong command line.
		Args: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if near := c.SuggestionsFor(args[0]); len(near) > 0 {
				return usageError(c, fmt.Errorf("unknown command %q (did you mean %s?)", args[0], near[0]))
			}
			return usageError(c, fmt.Errorf("unknown command %q", args[0]))
		},
		SuggestionsMinimumDistance: 2,
		RunE:                       func(c *cobra.Command, _ []string) error { return c.Help() },
		SilenceErrors:              true,
	}
	if strings.HasPrefix(filepath.Base(program), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl earmark"}
	}
	root.SetVersionTemplate("earmark {{.Version}}\n")
	root.SetFlagErrorFunc(usageError)
	root.AddGroup(&cobra.Group{ID: forPeople, Title: "Commands for people:"}, &cobra.Group{ID: inCluster, Title: "Programs that run in the cluster:"})
	add := func(group string, c *cobra.Command) {
		c.GroupID = group
		if group == forPeople {
			guard(c)
		}
		root.AddCommand(c)
	}

	for _, c := range askcmd.Commands() {
		add(forPeople, c)
	}
	add(forPeople, validatecmd.New())
	add(forPeople, compatcmd.New(hostcmd.Discover))
	add(forPeople, migratecmd.New())
	add(forPeople, prunecmd.New())
	add(forPeople, askcmd.Features())
	add(forPeople, hostcmd.Labels())
	add(forPeople, hostcmd.Export())
	add(forPeople, versionCommand())
	add(inCluster, longRunning("controller", "Keep Nodes true to their features and the rules", controller.Run))
	add(inCluster, longRunning("operator", "Run Earmark for a NodeFeatureDiscovery, with tolerations that follow the rules", operator.Run))
	add(inCluster, longRunning("machines", "Sync Cluster API Machines to their Nodes, and run MachineHealthChecks", machines.Run))
	add(inCluster, longRunning("cleanup-topology", "Delete the topology objects of this namespace, once its exporters have stopped", cleanupTopology))

	return root
}

func usageError(c *cobra.Command, err error) error {
	if err == nil {
		return nil
	}
	return daemon.Exit(daemon.ExitUsage, fmt.Errorf("%w; see %s --help", err, c.CommandPath()))
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(c *cobra.Command, _ []string) { fmt.Fprintln(c.OutOrStdout(), "earmark", version.String()) },
	}
}

// longRunning wraps a program that parses its own flags with daemon.Flags, as NFD's take one dash or two.
func longRunning(name, short string, run func(ctx context.Context, args []string, out io.Writer) error) *cobra.Command {
	return &cobra.Command{
		Use: name, Short: short, DisableFlagParsing: true,
		RunE: func(c *cobra.Command, args []string) error { return run(c.Context(), args, c.OutOrStdout()) },
	}
}
