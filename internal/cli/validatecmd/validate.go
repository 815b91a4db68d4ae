// Package validatecmd is `earmark validate`.
package validatecmd

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/format"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/daemon"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/printable"
	"earmark.dev/earmark/internal/rule/cel"
	"earmark.dev/earmark/internal/validate"
	"earmark.dev/earmark/internal/words"
)

type options struct {
	files, nfdFiles   []string
	recursive, strict bool
	config            string
	gates             daemon.Gates
	output            format.Format
}

// New returns the command.
func New() *cobra.Command {
	var o options
	c := &cobra.Command{
		Use:   "validate -f FILE",
		Short: "Check rules, groups and configuration files, with no cluster",
		Long: `Check NodeFeatureRules, NodeRules, NodeFeatureGroups, NodeFeatures, custom rules and the configuration files of
the agent, the controller and the topology exporter. Objects of other kinds are skipped.

Exit codes: 0 if there is no error, 1 if there is one (or, with --strict, a warning), 2 if the command line is
wrong or a file cannot be read.`,
		Example: `  earmark validate -f rules.yaml
  earmark validate -R -f cluster/ --config nfd-master.conf --strict
  kustomize build . | earmark validate -f - -o json`,
		RunE: func(c *cobra.Command, args []string) error { return o.run(c, slices.Concat(o.files, o.nfdFiles, args)) },
	}
	flags := c.Flags()
	flags.StringArrayVarP(&o.files, "filename", "f", nil, "`file` or folder to check, or - for standard input")
	flags.StringArrayVar(&o.nfdFiles, "nodefeaturerule-file", nil, "NFD's name for --filename, with one `file`")
	flags.BoolVarP(&o.recursive, "recursive", "R", false, "read subfolders too")
	flags.BoolVar(&o.strict, "strict", false, "fail on warnings too")
	flags.StringVar(&o.config, "config", "", "the controller's configuration `file`, whose allowed domains and restrictions then apply")
	flags.Func("feature-gates", "the controller's `Name=bool` pairs, of which DisableAutoPrefix matters here", o.gates.Set)
	o.output.Register(c, "json or yaml")
	return c
}

func (o options) run(c *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return daemon.Exit(daemon.ExitUsage, errors.New("say what to check with -f FILE, -f FOLDER or -f -"))
	}
	p, err := o.policy(c)
	if err != nil {
		return daemon.Exit(daemon.ExitUsage, err)
	}
	files, err := manifest.Load(paths, c.InOrStdin(), o.recursive)
	if err != nil {
		return daemon.Exit(daemon.ExitUsage, err)
	}
	language := cel.New()
	report := validate.Check(files, validate.Options{Policy: p, Language: language, Named: paths})
	s := summarize(report, o.strict)
	if o.output == format.Readable {
		printText(c.OutOrStdout(), report, s)
	} else if err := format.Encode(c.OutOrStdout(), o.output, s); err != nil {
		return err
	}
	if !s.Valid {
		return daemon.Exit(1, nil)
	}
	return nil
}

// policy takes taints to be enabled, unless a configuration says otherwise.
func (o options) policy(c *cobra.Command) (_ *policy.Policy, err error) {
	settings := policy.Settings{Config: policy.DefaultConfig(), DisableAutoPrefix: o.gates.DisableAutoPrefix}
	settings.Config.EnableTaints = true
	if o.config != "" {
		if settings.Config, err = connect.ReadConfig(o.config, view.NewProgress(c.ErrOrStderr())); err != nil {
			return nil, err
		}
	}
	return policy.New(settings)
}

type summary struct {
	Valid    bool      `json:"valid"`
	Objects  int       `json:"objects"`
	Rules    int       `json:"rules"`
	Skipped  int       `json:"skipped"`
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
	Findings []finding `json:"findings"`
}

type finding struct {
	Severity string `json:"severity"`
	File     string `json:"file"`
	Line     int    `json:"line,omitempty"`
	Path     string `json:"path,omitempty"`
	Message  string `json:"message"`
}

func summarize(r validate.Report, strict bool) summary {
	s := summary{Objects: r.Objects, Rules: r.Rules, Skipped: r.Skipped, Errors: r.Errors(), Findings: []finding{}}
	s.Warnings = len(r.Findings) - s.Errors
	s.Valid = s.Errors == 0 && (!strict || s.Warnings == 0)
	for _, f := range r.Findings {
		severity := "error"
		if f.Warning {
			severity = "warning"
		}
		s.Findings = append(s.Findings, finding{severity, f.File, f.Line, f.Path, f.Message})
	}
	return s
}

func printText(w io.Writer, r validate.Report, s summary) {
	for i, f := range r.Findings {
		path := f.Path
		if f.Path = ""; path != "" {
			path += ": "
		}
		fmt.Fprintln(w, printable.Line(fmt.Sprintf("%s: %s: %s%s", f.Position, s.Findings[i].Severity, path, f.Message)))
	}
	parts := []string{words.Count(s.Errors, "error"), words.Count(s.Warnings, "warning")}
	if s.Skipped > 0 {
		parts = append(parts, words.Count(s.Skipped, "other document")+" skipped")
	}
	fmt.Fprintf(w, "%s with %s: %s\n", words.Count(s.Objects, "object"), words.Count(s.Rules, "rule"), strings.Join(parts, ", "))
}
