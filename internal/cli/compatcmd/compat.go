// Package compatcmd is `earmark compat validate-node`.
package compatcmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/cli/format"
	"earmark.dev/earmark/internal/compat"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/printable"
	"earmark.dev/earmark/internal/rule"
)

const (
	exitIncompatible = 3
	timeout          = time.Minute
)

// Discover reads the features of the machine whose file system is at root.
type Discover func(ctx context.Context, root string) (feature.View, error)

type options struct {
	image                     compat.Image
	tags                      []string
	platform, hostRoot        string
	passwordStdin, tokenStdin bool
	asJSON, exitZero          bool
}

// New returns the command.
func New(discover Discover) *cobra.Command {
	var o options
	c := &cobra.Command{
		Use:   "validate-node --image IMAGE",
		Short: "Check this machine against an image's compatibility artifact",
		Long: `Check this machine against the newest compatibility artifact that is attached to an image.
The machine is compatible if it matches every rule of at least one of the artifact's sets.

Exit codes: 0 if it is compatible, 3 if it is not, 1 if that could not be told, 2 if the command line is wrong.`,
		Example: `  earmark compat validate-node --image registry.example.com/team/app:1.4
  earmark compat validate-node --image registry.example.com/team/app:1.4 --tags gpu --output-json`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if err := o.complete(c.InOrStdin()); err != nil {
				return daemon.Exit(daemon.ExitUsage, err)
			}
			return o.run(c.Context(), discover, c.OutOrStdout())
		},
	}
	flags := c.Flags()
	flags.StringVar(&o.image.Reference, "image", "", "the `image`, as registry/repository:tag or with a digest")
	flags.StringSliceVar(&o.tags, "tags", nil, "check only the sets with these `tags`")
	flags.StringVar(&o.platform, "platform", "", "the image of a multi-platform index, as `os[/arch[/variant]][:os_version]`")
	flags.BoolVar(&o.image.PlainHTTP, "plain-http", false, "reach the registry without TLS")
	flags.BoolVar(&o.asJSON, "output-json", false, "print JSON in NFD's form")
	flags.StringVar(&o.image.Credential.Username, "registry-username", "", "`name` to log in with")
	flags.BoolVar(&o.passwordStdin, "registry-password-stdin", false, "read the password from standard input")
	flags.BoolVar(&o.tokenStdin, "registry-token-stdin", false, "read an access token from standard input")
	flags.BoolVar(&o.exitZero, "exit-zero", false, "exit with 0 on an incompatible machine, as NFD does")
	flags.StringVar(&o.hostRoot, "host-root", "/", "`folder` where the machine's file system is")

	parent := &cobra.Command{
		Use: "compat", Short: "Check this machine against a container image's needs", Args: cobra.ArbitraryArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			return daemon.Exit(daemon.ExitUsage, fmt.Errorf("did you mean %s validate-node?", c.CommandPath()))
		},
	}
	parent.AddCommand(c)
	return parent
}

func (o *options) complete(stdin io.Reader) (err error) {
	switch {
	case o.image.Reference == "":
		return errors.New("--image is required")
	case o.passwordStdin && o.tokenStdin:
		return errors.New("give only one of --registry-password-stdin and --registry-token-stdin")
	case o.passwordStdin && o.image.Credential.Username == "":
		return errors.New("--registry-password-stdin needs --registry-username")
	case o.passwordStdin:
		o.image.Credential.Password, err = readSecret(stdin)
	case o.tokenStdin:
		o.image.Credential.AccessToken, err = readSecret(stdin)
	}
	if err == nil && o.platform != "" {
		o.image.Platform, err = compat.ParsePlatform(o.platform, runtime.GOARCH)
	}
	return err
}

func readSecret(stdin io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(stdin, 1<<20))
	return strings.TrimRight(string(data), "\r\n"), err
}

func (o options) run(ctx context.Context, discover Discover, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	data, err := o.image.Fetch(ctx)
	if err != nil {
		return fmt.Errorf("image %s: %w", o.image.Reference, err)
	}
	sets, err := compat.Parse("the artifact of "+o.image.Reference, data, o.tags)
	if err != nil {
		return err
	}
	features, err := discover(ctx, o.hostRoot)
	if err != nil {
		return err
	}
	results := compat.Check(sets, features)
	if o.asJSON {
		err = format.Compact(out, results)
	} else {
		err = printResults(out, results)
	}
	switch verdict := compat.Verdict(results); {
	case err != nil:
		return err
	case verdict == rule.Unknown:
		return errors.New("could not tell whether this machine is compatible")
	case verdict == rule.NoMatch && !o.exitZero:
		return daemon.Exit(exitIncompatible, errors.New("this machine matches none of the image's compatibility sets"))
	}
	return nil
}

func printResults(out io.Writer, results []compat.SetResult) error {
	word := map[rule.Verdict]string{rule.Match: "ok", rule.NoMatch: "FAIL", rule.Unknown: "UNKNOWN"}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for i, set := range results {
		fmt.Fprintf(w, "Set %d", i+1)
		if set.Description != "" {
			fmt.Fprintf(w, " %q", set.Description)
		}
		if set.Tag != "" || set.Weight != 0 {
			fmt.Fprintf(w, " (tag %q, weight %d)", set.Tag, set.Weight)
		}
		fmt.Fprintf(w, ": %s\n", word[set.Verdict()])
		for _, r := range set.Rules {
			fmt.Fprintf(w, "  Rule %q: %s\n", r.Name, word[r.Outcome.Verdict])
			if r.Error != "" {
				fmt.Fprintf(w, "    %s\n", printable.Line(r.Error))
			}
			for _, c := range r.Outcome.Trace {
				subject := c.Subject()
				if c.Branch >= 0 {
					subject = fmt.Sprintf("matchAny[%d]: %s", c.Branch, subject)
				}
				fmt.Fprintf(w, "    %s\t%s\twanted %s\tfound %s\n", word[c.Verdict], printable.Line(subject), printable.Line(c.Wanted), printable.Line(c.Found))
			}
		}
	}
	return w.Flush()
}
