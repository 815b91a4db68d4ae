package askcmd

import (
	"fmt"
	"slices"
	"strings"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cli/view"
	"earmark.dev/earmark/internal/controller/rulestatus"
	"earmark.dev/earmark/internal/impact"
	"earmark.dev/earmark/internal/words"
)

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
		p.Line(view.Green, lead("+"), words.WithDetail(words.Assigned(c.NodeKey(), c.To), c.Detail))
	case impact.Remove:
		p.Line(view.Red, lead("-"), words.Assigned(c.NodeKey(), c.From))
	case impact.Update:
		p.Line(view.Yellow, lead("~"), words.WithDetail(fmt.Sprintf("%s: %q -> %q", c.Key, c.From, c.To), c.Detail))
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
