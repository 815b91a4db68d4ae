package askcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cli/connect"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/controller/rulestatus"
	"earmark.dev/earmark/internal/impact"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/words"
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

// readRules compiles the rule objects of some files, and shows their warnings.
func readRules(s *connect.Session, paths []string, recursive bool) ([]cluster.RuleObject, error) {
	files, err := s.ReadFiles(paths, recursive)
	if err != nil {
		return nil, err
	}
	var objects []cluster.RuleObject
	for _, r := range files.Applied() {
		if r.Kind == rule.NodeFeatureGroup {
			s.Progress.Remark("note", fmt.Sprintf("%s %s is left out, as a group writes nothing to Nodes", r.Kind, r.Name))
			continue
		}
		o := cluster.NewRuleObject(r.Source, r.Annotations, s.Language)
		for _, problem := range o.Problems {
			lead := "error"
			if problem.Warning {
				lead = "warning"
			}
			s.Progress.Remark(lead, r.Locate(problem).String())
		}
		objects = append(objects, o)
	}
	if len(files.Rules) == 0 {
		return nil, fmt.Errorf("there is no NodeFeatureRule or NodeRule in %s", strings.Join(files.Names, ", "))
	}
	return objects, nil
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

func (o *planOptions) draw(p *view.Page, plan *impact.Plan) {
	for _, object := range plan.Objects {
		matches := fmt.Sprintf(", and match %s", words.Count(int(object.MatchedNodes), "node"))
		p.Linef(view.Bold, "", "%s %s %s", object.Kind, object.Name, map[string]string{
			"create": "would be created" + matches, "replace": "would be replaced" + matches, "delete": "would be deleted", "none": "does not exist",
		}[object.Action])
		for _, e := range object.Errors {
			lead := "  fails: "
			if e.Nodes > 0 {
				lead = fmt.Sprintf("  fails on %s: ", words.Count(int(e.Nodes), "node"))
			}
			p.Line(view.Red, lead, rulestatus.Describe(e))
		}
	}
	DrawGroups(p, plan.Groups, o.all)
	for _, b := range plan.Brakes {
		p.Heading("The brake stops %s", b.Source)
		p.Linef(view.Plain, "  ", "It may disrupt %s in an hour, and needs %d. If this is meant, annotate the object with %s=%[2]d",
			words.Count(b.Limit, "node"), b.Need, earmark.BrakeLimitAnnotation)
	}
	o.drawPods(p, plan.Pods)
	p.Heading("%s", summarise(plan))
}

// DrawGroups shows the changes of each group of nodes. Unless all is set, long lists are cut short.
func DrawGroups(p *view.Page, groups []impact.Group, all bool) {
	o := question{all: all}
	shown := o.most(10, len(groups))
	for _, g := range groups[:shown] {
		p.Gap()
		p.Line(view.Bold, words.Count(len(g.Nodes), "node")+": ", o.some(g.Nodes))
		for i, c := range g.Changes {
			if remark := c.Waits + c.Why; remark != "" && (i == 0 || remark != g.Changes[i-1].Waits+g.Changes[i-1].Why) {
				p.Line(view.Yellow, "  "+map[impact.Op]string{impact.Hold: "held: ", impact.Skip: "not written: "}[c.Op], remark)
			}
			drawChange(p, c)
		}
	}
	if rest := groups[shown:]; len(rest) > 0 {
		p.Heading("And %d more groups of nodes; --all shows them", len(rest))
	}
}

func drawChange(p *view.Page, c impact.Change) {
	lead := func(sign string) string {
		if c.Waits+c.Why != "" {
			sign = "  " + sign
		}
		return "  " + sign + " " + kindColumn(c.Kind)
	}
	switch c.Op {
	case impact.Add:
		p.Line(view.Green, lead("+"), withDetail(words.Assigned(c.NodeKey(), c.To), c.Detail))
	case impact.Remove:
		p.Line(view.Red, lead("-"), words.Assigned(c.NodeKey(), c.From))
	case impact.Update:
		p.Line(view.Yellow, lead("~"), withDetail(fmt.Sprintf("%s: %q -> %q", c.Key, c.From, c.To), c.Detail))
	case impact.Hold:
		p.Line(view.Plain, lead("="), words.Assigned(c.NodeKey(), c.From))
	case impact.Skip:
		p.Line(view.Plain, lead("!"), c.Key)
	}
}

func (o *planOptions) drawPods(p *view.Page, pods []impact.PodEffect) {
	for len(pods) > 0 {
		first := pods[0]
		alike := slices.IndexFunc(pods, func(e impact.PodEffect) bool { return e.Compare(first) != 0 })
		if alike < 0 {
			alike = len(pods)
		}
		what := map[impact.Effect]string{
			impact.Evicted: "would be evicted", impact.Deleted: "of a DaemonSet would be deleted", impact.Stranded: "would run on, but no longer fit",
		}[first.Effect]
		if first.Waits {
			what += " after the wait"
		}
		p.Heading("%s %s: %s", words.Count(alike, "pod"), what, first.Why)
		shown := o.most(10, alike)
		for _, e := range pods[:shown] {
			p.Linef(view.Plain, "  ", "%s/%s on %s", e.Namespace, e.Name, e.Node)
		}
		if shown < alike {
			p.Linef(view.Faint, "  ", "and %d more; --all shows them", alike-shown)
		}
		pods = pods[alike:]
	}
}

func summarise(plan *impact.Plan) string {
	nodes, keys := 0, map[string]int{}
	for _, g := range plan.Groups {
		if slices.ContainsFunc(g.Changes, impact.Change.Writes) {
			nodes += len(g.Nodes)
		}
		for _, c := range g.Changes {
			if c.Waits != "" {
				c.Op = "waits"
			}
			keys[string(c.Op)] += len(g.Nodes)
		}
	}
	var parts []string
	for _, op := range [][2]string{{"add", "added"}, {"change", "changed"}, {"remove", "removed"}, {"waits", "waiting"}, {"hold", "held"}, {"skip", "not written"}} {
		if n := keys[op[0]]; n > 0 && parts == nil {
			parts = append(parts, words.Count(n, "key")+" "+op[1])
		} else if n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, op[1]))
		}
	}
	text := fmt.Sprintf("%d of %s would change", nodes, words.Count(plan.Nodes, "node"))
	if parts != nil {
		text += ": " + strings.Join(parts, ", ")
	}
	if len(plan.Pods) > 0 {
		text += "; " + words.Count(len(plan.Pods), "pod") + " affected"
	}
	return text
}
