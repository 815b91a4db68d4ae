package hostcmd

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/agent/config"
	"earmark.dev/earmark/internal/agent/discover"
	"earmark.dev/earmark/internal/cli/format"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/feature"
)

// FetchNode returns the features of a node in a cluster.
type FetchNode func(c *cobra.Command, node string) (feature.View, error)

// Features returns `earmark features`. With a fetch that is not nil, it also takes the name of a node.
func Features(fetch FetchNode) *cobra.Command {
	var flags hostFlags
	var output format.Format
	var only []string
	c := &cobra.Command{
		Use:   "features",
		Short: "Show the features that rules can match",
		Example: `  earmark features                    # this machine
  earmark features --only pci,kernel.config
  earmark features -o json > node.json`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, args []string) error {
			view, err := func() (feature.View, error) {
				if len(args) == 1 {
					return fetch(c, args[0])
				}
				result, err := flags.read(c, nil)
				return discover.View(result.Features, result.Unreadable), err
			}()
			features := view.Sets
			if err == nil && only != nil {
				features, err = pick(view, only)
			}
			if err != nil {
				return err
			}
			if output == format.Readable {
				return printFeatures(c.OutOrStdout(), features, only != nil)
			}
			return format.Encode(c.OutOrStdout(), output, features.NFD())
		},
	}
	if fetch != nil {
		c.Use, c.Args = "features [NODE]", cobra.MaximumNArgs(1)
		c.Example += "\n  earmark features gpu-node-7         # a node of the cluster"
	}
	flags.register(c)
	output.Register(c, "json or yaml, in the form of NFD's export")
	c.Flags().StringSliceVar(&only, "only", nil, "show only these `features` or sources, in full")
	return c
}

func pick(all feature.View, wanted []string) (feature.Map, error) {
	picked := feature.Map{}
	for _, want := range wanted {
		found := false
		asked := func(name string) bool { return name == want || strings.HasPrefix(name, want+".") }
		for name, set := range all.Sets {
			if asked(name) {
				picked[name], found = set, true
			}
		}
		if found {
			continue
		}
		unknown := slices.Sorted(maps.Keys(all.Unknown))
		if i := slices.IndexFunc(unknown, asked); i >= 0 {
			return nil, fmt.Errorf("--only: %s could not be told: %s", unknown[i], all.Unknown[unknown[i]])
		}
		return nil, fmt.Errorf("--only: there is no feature %q; there are %s", want, strings.Join(slices.Sorted(maps.Keys(all.Sets)), ", "))
	}
	return picked, nil
}

// Labels returns `earmark labels`.
func Labels() *cobra.Command {
	var flags hostFlags
	var output format.Format
	c := &cobra.Command{
		Use:   "labels",
		Short: "Show the labels that the agent would ask for on this machine",
		Example: `  earmark labels
  earmark labels --config nfd-worker.conf -o json`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			result, err := flags.read(c, nil)
			if err != nil {
				return err
			}
			if output == format.Readable {
				return printLabels(c.OutOrStdout(), result.Labels)
			}
			return format.Encode(c.OutOrStdout(), output, result.Labels)
		},
	}
	flags.register(c)
	output.Register(c, "json or yaml, in the form of NFD's export")
	return c
}

// Export returns NFD's `export features` and `export labels`.
func Export() *cobra.Command {
	c := &cobra.Command{
		Use: "export", Short: "Write this machine's features or labels as NFD's export command does",
		Args: cobra.ArbitraryArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return daemon.Exit(daemon.ExitUsage, fmt.Errorf("say what to export: %[1]s features, or %[1]s labels", c.CommandPath()))
		},
	}
	c.AddCommand(
		exportCommand("features", func(c *cobra.Command, flags *hostFlags, out io.Writer) error {
			result, err := flags.read(c, nil)
			if err != nil {
				return err
			}
			return format.Encode(out, format.JSON, result.Features.NFD())
		}),
		exportCommand("labels", func(c *cobra.Command, flags *hostFlags, out io.Writer) error {
			result, err := flags.read(c, func(settings *config.Config) {
				// NFD's command has no configuration, and so not even the default filter.
				if flags.config == "" {
					settings.Sources.CPU.CPUID.AttributeBlacklist = nil
				}
			})
			if err != nil {
				return err
			}
			return format.Encode(out, format.JSON, result.Labels)
		}),
	)
	return c
}

func exportCommand(what string, write func(*cobra.Command, *hostFlags, io.Writer) error) *cobra.Command {
	var flags hostFlags
	var path string
	c := &cobra.Command{
		Use: what, Short: "Write this machine's " + what + " as JSON", Args: cobra.NoArgs,
		Example: fmt.Sprintf("  earmark export %s --path %[1]s.json", what),
		RunE: func(c *cobra.Command, _ []string) error {
			if path == "" {
				return write(c, &flags, c.OutOrStdout())
			}
			var text bytes.Buffer
			if err := write(c, &flags, &text); err != nil {
				return err
			}
			return os.WriteFile(path, text.Bytes(), 0o644)
		},
	}
	flags.register(c)
	c.Flags().StringVarP(&path, "path", "p", "", "`file` to write; the default is standard output")
	return c
}
