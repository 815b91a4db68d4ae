package askcmd

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/impact"
	"earmark.dev/earmark/internal/manifest"
)

type planOptions struct {
	question
	files, current                []string
	recursive, delete, failOnLoss bool
}

func planCommand() *cobra.Command {
	var o planOptions
	c := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show what applying or deleting rules would do to Nodes and pods",
		Long: `Show what applying NodeFeatureRules and NodeRules, or deleting them, would add, change
and remove across the fleet, what would wait or be held, and which running pods it would
affect. Nothing is written.

Exit codes: 0, or 3 if a given rule fails or --fail-on-loss finds a loss; 1 if there is
no answer, 2 for a wrong command line.`,
		Example: `  earmark plan -f gpu.yaml
  earmark plan -f gpu.yaml --delete -l pool=training
  earmark plan -R -f rules/ --snapshot cluster.json --fail-on-loss
  earmark plan -f new.yaml --current old.yaml --features dumps/`,
		Args: cobra.NoArgs,
		RunE: func(c *cobra.Command, _ []string) error {
			inputs := slices.Concat(o.files, o.current, o.source.Features, []string{o.source.Snapshot})
			if len(o.files) == 0 {
				return usage("say which rules with -f FILE, -f FOLDER or -f -")
			} else if i := slices.Index(inputs, manifest.Stdin); i >= 0 && slices.Contains(inputs[i+1:], manifest.Stdin) {
				return usage("standard input can be read only once")
			}
			plan, err := ask(c, &o.question, o.predict, o.draw)
			if err != nil {
				return err
			}
			return verdict(!plan.Failing() && (!o.failOnLoss || !plan.Loss))
		},
	}
	o.add(c)
	o.addSelector(c)
	o.addAll(c)
	o.source.AddOffline(c)
	o.source.AddConfig(c)
	c.Flags().StringArrayVarP(&o.files, "filename", "f", nil, "`file` or folder of rules, or - for standard input")
	c.Flags().BoolVarP(&o.recursive, "recursive", "R", false, "read subfolders too")
	c.Flags().BoolVar(&o.delete, "delete", false, "plan to delete the rules")
	c.Flags().BoolVar(&o.failOnLoss, "fail-on-loss", false, "exit with 3 if a key would go or change, or a pod or Node be disrupted")
	c.Flags().StringArrayVar(&o.current, "current", nil, "take the rules in this `file` or folder as applied already")
	return c
}

func (o *planOptions) predict(s *connect.Session) (*impact.Plan, error) {
	given, err := readRules(s, o.files, o.recursive)
	if err != nil {
		return nil, err
	}
	var current []cluster.RuleObject
	if len(o.current) > 0 {
		if current, err = readRules(s, o.current, o.recursive); err != nil {
			return nil, err
		}
	}
	s.NoteAssumptions()
	store, err := s.Fleet()
	if err != nil {
		return nil, err
	}
	for _, object := range given {
		if why := store.Rules().CRDs[object.APIKind()].Missing; why != "" && !o.delete {
			return nil, fmt.Errorf("%s %s cannot be applied: %s", object.Kind, object.Name, why)
		}
	}
	rules, _ := impact.Edit(store.Rules(), current, false)
	store.SetRules(rules)
	if len(store.Names(o.selector.Selector)) == 0 {
		return nil, fmt.Errorf("there is no Node to plan for%s", o.selector.clause())
	}
	return impact.Predict(store, impact.Request{Objects: given, Delete: o.delete, Selector: o.selector.Selector, Now: s.Now, Pods: s.Pods, Progress: s.Progress.Count})
}
