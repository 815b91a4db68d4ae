package checkup

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/controller/rulestatus"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/words"
)

// Kinds of trouble that a node can have, in the order in which they are told.
const (
	unreadableRecord = iota
	silent
	gated
	held
	untold
	refused
	untolerated
	behind
	unreadable
	undiscovered
	troubles
)

// state has, for each kind of trouble that a node has, a few words on it.
type state struct {
	trouble   [troubles]string
	reporting bool
}

func (c checker) fleet() {
	evaluator := c.Store.NewSweep(c.Store.Rules(), c.Store.BrakeHistory(c.Now))
	tally, all := rulestatus.NewTally(evaluator, c.Store.Fleet), c.Store.Names(labels.Everything())
	states := cluster.Sweep(evaluator, c.Now, c.Progress, func(name string, d cluster.Decided) (s state) {
		if tally.Count(name, &d.Decision); d.Err != nil {
			s.trouble[unreadableRecord], s.trouble[silent] = d.Err.Error(), "the record cannot be read"
			return s
		}
		return judge(d.Input.Node, &d.Decision)
	})
	c.rules(tally.Summary())

	var nodes [troubles][]string
	var example [troubles]string
	counts := &c.report.Nodes
	for i, s := range states {
		if !c.isChosen(all[i]) {
			continue
		}
		if counts.All++; s.reporting {
			counts.Reporting++
		}
		for kind, detail := range s.trouble {
			if detail != "" {
				if nodes[kind] = append(nodes[kind], all[i]); example[kind] == "" {
					example[kind] = detail
				}
			}
		}
	}
	counts.Silent, counts.Held, counts.Undiscovered = len(nodes[silent]), len(nodes[held]), len(nodes[undiscovered])+len(nodes[gated])
	for kind, names := range nodes {
		// Without a controller, every node would be behind.
		if len(names) > 0 && (c.Installed || kind != behind) {
			c.tell(kind, names, example[kind])
		}
	}
}

func judge(node *corev1.Node, d *decide.Decision) (s state) {
	switch {
	case d.Silent:
		s.trouble[silent] = "the agent's pod has stopped"
	case d.Lost:
		s.trouble[silent] = d.Features.RestUnknown
	case d.Reporting:
		s.reporting = true
	case slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == earmark.UndiscoveredTaint }):
		s.trouble[gated] = d.Features.RestUnknown
	default:
		s.trouble[undiscovered] = d.Features.RestUnknown
	}
	if len(d.Held) > 0 {
		s.trouble[held] = d.Held[0].Reason
	} else if s.reporting && len(d.Features.Unknown) > 0 {
		kind, detail := unread(d)
		s.trouble[kind] = detail
	}
	for _, n := range d.Skipped {
		if origin, _ := n.Source.Split(); n.Fault && !origin.IsRule() {
			s.trouble[refused] = fmt.Sprintf("%s: %s: %s", n.Source.Describe(), n.Key, n.Reason)
		} else if n.Reason == decide.WaitsForToleration {
			s.trouble[untolerated] = n.String()
		}
	}
	d.Desired.Ledger = nil // Bookkeeping is costly to work out, and no trouble.
	plan := nodeplan.Plan(node, d.Desired)
	if len(plan.Conflicts) > 0 {
		first := slices.MinFunc(plan.Conflicts, func(a, b nodeplan.Conflict) int { return a.Compare(b.Key) })
		s.trouble[refused] = fmt.Sprintf("%s keeps another writer's value, as allowOverwrite is off", first.Key)
	}
	if len(plan.List) > 0 {
		first := slices.MinFunc(plan.List, func(a, b nodeplan.Change) int { return a.Compare(b.Key) })
		s.trouble[behind] = fmt.Sprintf("it has yet to %s the %s", first.Op, first.Key)
	}
	return s
}

// unread tells whether a node's unreadable features stop a rule, or harm nothing yet.
func unread(d *decide.Decision) (kind int, detail string) {
	for _, o := range d.Result.Outcomes {
		if o.Verdict == rule.Unknown && !o.Cause.Error {
			return untold, fmt.Sprintf("rule %q: %s", o.Rule.Name, o.Cause.Text)
		}
	}
	name := slices.Min(slices.Collect(maps.Keys(d.Features.Unknown)))
	return unreadable, name + ": " + d.Features.Unknown[name]
}

func (c checker) tell(kind int, nodes []string, example string) {
	explain := "earmark explain " + nodes[0]
	pods := fmt.Sprintf("kubectl -n %s get pods --field-selector spec.nodeName=%s", c.Store.Policy().Namespace, nodes[0])
	f := [troubles]Finding{
		unreadableRecord: {Check: "UnreadableRecord", Summary: "cannot be written", Next: "upgrade the controller and this command"},
		silent:           {Check: "Silent", Summary: "stopped reporting", Next: pods},
		gated:            {Check: "Gated", Summary: "cannot take pods before a first report", Next: pods},
		held:             {Check: "Held", Summary: "cannot confirm some keys, which are held", Next: explain},
		untold:           {Check: "RuleUntold", Summary: "cannot run a rule, as a feature is unreadable", Next: explain},
		unreadable:       {Check: "Unreadable", Summary: "cannot read a feature, which no rule needs", Next: explain},
		refused:          {Check: "KeyRefused", Summary: "cannot take a key", Next: explain},
		untolerated:      {Check: "AwaitsToleration", Summary: "cannot be tainted until Earmark's own pods tolerate it", Next: "if this lasts, read the operator's log"},
		behind:           {Check: "Behind", Summary: "still waiting for the controller", Next: "if this lasts, check that the controller runs, and read its log"},
		undiscovered:     {Check: "Undiscovered", Summary: "never reported", Next: "if the agent should run there, check its nodeSelector and tolerations"},
	}[kind]
	if len(nodes) > 1 {
		example = "on " + nodes[0] + ", " + example
	}
	f.Nodes, f.Problem = nodes, kind != unreadable && (kind != undiscovered || c.report.Nodes.Reporting == 0)
	what := f.Summary
	f.Summary = "%s %s: %s"
	c.add(f, words.Count(len(nodes), "node"), what, example)
}

func (c checker) rules(summary *rulestatus.Summary) {
	c.report.Rules = RuleCounts{Objects: len(summary.Rules.All), Failing: summary.Failing}
	for i, o := range summary.Rules.All {
		status, object := summary.Statuses[i], strings.ToLower(string(o.Kind))+" "+o.Name
		if len(status.Errors) > 0 {
			f := Finding{Check: "RuleFailing", Problem: true, Summary: "%s %s fails: %s", Next: fmt.Sprintf("kubectl get %s -o yaml | earmark validate -f -", object)}
			if first := status.Errors[0]; first.Nodes > 0 {
				f.Summary = "%s %s fails on " + words.Count(int(first.Nodes), "node") + ": %s"
				f.Next = "earmark explain " + first.ExampleNode
			}
			c.add(f, o.Kind, o.Name, rulestatus.Describe(status.Errors[0]))
		}
		switch ready := status.Conditions[0]; {
		case ready.Reason == earmark.ReasonBraked:
			c.report.Rules.Braked++
			what, _, _ := strings.Cut(ready.Message, ". If ")
			annotation := ready.Message[strings.LastIndex(ready.Message, " ")+1:]
			c.add(Finding{Check: "Braked", Problem: true, Summary: "%s", Next: fmt.Sprintf("if this is meant: kubectl annotate --overwrite %s %s", object, annotation)}, what)
		case ready.Reason == earmark.ReasonApplied && ready.Message != "":
			c.add(Finding{Check: "TaintsOff", Summary: "%s %s has taints, which are left out", Next: "to apply them, set enableTaints in the controller's configuration"}, o.Kind, o.Name)
		}
	}
}
