package askcmd

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/impact"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/words"
)

const trialExitCodes = "\n\nExit codes: 0; 1 if a file, a rule or an @ value fails, 2 for a wrong command line."

// trialOptions are the flags that NFD's dryrun and test share. In both, -n is not a namespace.
type trialOptions struct {
	question
	files []string
}

func (o *trialOptions) add(c *cobra.Command) {
	c.Flags().StringArrayVarP(&o.files, "nodefeaturerule-file", "f", nil, "`file` or folder of rules, or - for standard input")
	o.output.Register(c, "json or yaml")
	o.source.AddConfig(c)
}

func dryrunCommand() *cobra.Command {
	var o trialOptions
	c := &cobra.Command{
		Use:     "dryrun -f RULES -n FEATURES",
		Short:   "Show what rules give for a NodeFeature file, as NFD's dryrun does",
		Long:    "Show all that some rules give for a NodeFeature file or a feature dump, with no cluster." + trialExitCodes,
		Example: "  earmark features gpu-1 -o json > gpu-1.json\n  earmark dryrun -f rules.yaml -n gpu-1.json",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if len(o.files) == 0 || len(o.source.Features) == 0 {
				return usage("give the rules with -f FILE, and the features with -n FILE")
			}
			return o.run(c, func(s *connect.Session) (*cluster.Store, []string, error) {
				store, err := s.Fleet()
				if err != nil {
					return nil, nil, err
				}
				return store, store.Names(labels.Everything()), nil
			})
		},
	}
	o.add(c)
	c.Flags().StringArrayVarP(&o.source.Features, "nodefeature-file", "n", nil, "NodeFeature `file` or feature dump")
	return c
}

func testCommand() *cobra.Command {
	var o trialOptions
	var node string
	c := &cobra.Command{
		Use:     "test -f RULES -n NODE",
		Short:   "Show what rules give for a live node, as NFD's test does",
		Long:    "Show all that some rules give for one node of the cluster, among the cluster's own rules.\nNothing is written." + trialExitCodes,
		Example: "  earmark test -f rules.yaml -n gpu-1",
		Args:    cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			if len(o.files) == 0 || node == "" {
				return usage("give the rules with -f FILE, and the node with -n NODE")
			}
			return o.run(c, func(s *connect.Session) (*cluster.Store, []string, error) {
				store, err := s.Node(nodeName(node))
				return store, []string{nodeName(node)}, err
			})
		},
	}
	o.add(c)
	c.Flags().StringVarP(&node, "nodename", "n", "", "the `node`")
	o.source.AddWithShorthands(c, "k", "")
	_ = c.RegisterFlagCompletionFunc("nodename", o.source.CompleteNodes(1))
	return c
}

func (o *trialOptions) run(c *cobra.Command, load func(*connect.Session) (*cluster.Store, []string, error)) error {
	var faults []error
	_, err := ask(c, &o.question, func(s *connect.Session) ([]impact.Trial, error) {
		given, err := readRules(s, o.files, false)
		if err != nil {
			return nil, err
		}
		// NFD's commands show taints whatever the configuration.
		off := !s.Settings.Config.EnableTaints
		s.Settings.Config.EnableTaints = true
		store, nodes, err := load(s)
		if err != nil {
			return nil, err
		}
		trials, err := impact.Try(store, nodes, given, s.Now)
		for _, trial := range trials {
			for _, text := range trial.Errors {
				faults = append(faults, fmt.Errorf("on %s, %s", trial.Node, text))
			}
			if off && slices.ContainsFunc(trial.Outputs, func(c impact.Change) bool { return c.Kind == nodeplan.Taint }) {
				s.Progress.Remark("note", "enableTaints is off, so the controller would leave the taints out")
				off = false
			}
		}
		return trials, err
	}, drawTrials)
	if err != nil {
		return err
	}
	return errors.Join(faults...)
}

// drawTrials keeps NFD's sections and their order, for the scripts that read them.
func drawTrials(p *view.Page, trials []impact.Trial) {
	titles := map[nodeplan.Kind]string{
		nodeplan.Taint: "Taints", nodeplan.Label: "Labels", nodeplan.Resource: "Extended Resources", nodeplan.Annotation: "Annotations", nodeplan.Condition: "Conditions",
	}
	for _, trial := range trials {
		if len(trials) > 1 {
			p.Heading("%s", trial.Node)
		}
		if len(trial.Outputs) == 0 {
			p.Line(view.Plain, "", "The rules give nothing for "+trial.Node)
		}
		for _, kind := range []nodeplan.Kind{nodeplan.Taint, nodeplan.Label, nodeplan.Resource, nodeplan.Annotation, nodeplan.Condition} {
			outputs := slices.DeleteFunc(slices.Clone(trial.Outputs), func(c impact.Change) bool { return c.Kind != kind })
			if len(outputs) > 0 {
				p.Tabbed("***", titles[kind], "***")
			}
			for _, c := range outputs {
				if c.Writes() {
					p.Verbatim("", words.WithDetail(words.Assigned(c.NodeKey(), c.To), c.Detail))
				} else {
					p.Verbatim("not written: ", c.Key+": "+c.Why)
				}
			}
		}
	}
}
