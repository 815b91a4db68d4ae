package impact

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/controller/rulestatus"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/words"
)

// mostPasses bounds the passes at one moment. The controller needs two at most, and a template that gives
// a new value each time would never settle.
const mostPasses = 4

type simulation struct {
	store         *cluster.Store
	decider       *decide.Decider
	current, next *cluster.Evaluator
	tally         *rulestatus.Tally
	now           time.Time
}

// pass is the last of the controller's passes over a node: the one that found nothing left to write.
type pass struct {
	in        decide.Input
	decision  decide.Decision
	conflicts []nodeplan.Conflict
	// touched are the keys that the passes before it wrote.
	touched []nodeplan.Key
}

// settle runs passes until one changes no key. write must make the next pass see the Node.
func settle(now time.Time, decideNow func() (decide.Input, decide.Decision, error), write func(*corev1.Node)) (p pass, err error) {
	for range mostPasses {
		if p.in, p.decision, err = decideNow(); err != nil {
			return p, err
		}
		plan, before := nodeplan.Plan(p.in.Node, p.decision.Desired), len(p.touched)
		for _, c := range plan.List {
			if !c.Bookkeeping {
				p.touched = append(p.touched, c.Key)
			}
		}
		if p.conflicts = plan.Conflicts; len(plan.List) > 0 {
			p.in.Node = plan.Apply(p.in.Node, now)
			write(p.in.Node)
		}
		if len(p.touched) == before {
			break
		}
	}
	return p, nil
}

func (s *simulation) settle(e *cluster.Evaluator, name string) (pass, error) {
	return settle(s.now, func() (decide.Input, decide.Decision, error) { return e.Decide(name, s.now) }, func(node *corev1.Node) {
		node.ResourceVersion = "" // The store takes a Node without one as newer.
		s.store.Refresh(node)
	})
}

// baseline is a node as the current rules leave it.
type baseline struct {
	node    *cluster.Node
	remarks []Change
}

// baseline passes over an error, as the pass under the new rules meets it too.
func (s *simulation) baseline(name string) baseline {
	p, _ := s.settle(s.current, name)
	return baseline{s.store.Node(name), p.remarks()}
}

// outcome is what the change does to one node.
type outcome struct {
	name    string
	changes []Change
	// before is the Node without the change, soon with what is written at once, and later with what waits too.
	before, soon, later *corev1.Node
	demands             []brake.Demand
	err                 error
}

func (s *simulation) change(name string, base baseline) outcome {
	p, err := s.settle(s.next, name)
	s.count(name, p.decision)
	o := outcome{name: name, err: err, soon: p.in.Node, later: p.in.Node}
	if err != nil {
		return o
	}
	waits := len(p.decision.Refused)+len(p.decision.Coming) > 0 || nextDue(&p.decision) != nil
	if len(p.touched) > 0 || waits {
		o.before = base.node.Expand()
		o.changes = differences(o.before, o.soon, p.touched)
	}
	if waits {
		o.err = s.addWaiting(&o, p)
	}
	for _, remark := range p.remarks() {
		shown := func(c Change) bool { return c.NodeKey() == remark.NodeKey() && c.Waits != "" }
		if !slices.Contains(base.remarks, remark) && !slices.ContainsFunc(o.changes, shown) {
			o.changes = append(o.changes, remark)
		}
	}
	slices.SortStableFunc(o.changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Waits+a.Why, b.Waits+b.Why), a.NodeKey().Compare(b.NodeKey()))
	})
	return o
}

// count takes a rule that waits for its delay as matching.
func (s *simulation) count(name string, d decide.Decision) {
	if nextDue(&d) != nil {
		d.Result.Outcomes = slices.Clone(d.Result.Outcomes)
		for i, o := range d.Result.Outcomes {
			if o.Verdict == rule.Pending {
				d.Result.Outcomes[i].Verdict = rule.Match
			}
		}
	}
	s.tally.Count(name, &d)
}

// addWaiting adds what would follow once nothing waits any more, but for what would follow under the current rules too.
func (s *simulation) addWaiting(o *outcome, p pass) error {
	reasons := map[nodeplan.Key]string{}
	end, err := waitOut(s.decider, p.in, time.Time{}, func(key nodeplan.Key, delayed *rule.Rule) {
		switch {
		case delayed != nil:
			reasons[key] = fmt.Sprintf("waits until rule %q has matched for %s", delayed.Name, delayed.Spec.For)
		case slices.ContainsFunc(p.decision.Skipped, func(n decide.Note) bool { return n.Key == key && n.Reason == decide.WaitsForToleration }):
			reasons[key] = decide.WaitsForToleration
		default:
			reasons[key] = decide.WaitsForBrake
		}
	})
	if err != nil {
		return err
	}
	without := p.in
	without.Node, without.Rules = o.before, s.current.Rules.Rules
	anyway, err := waitOut(s.decider, without, end.in.Now, func(nodeplan.Key, *rule.Rule) {})
	if err != nil {
		return err
	}
	for _, c := range differences(o.soon, end.in.Node, end.touched) {
		if len(differences(anyway.in.Node, end.in.Node, []nodeplan.Key{c.NodeKey()})) > 0 {
			c.Waits = reasons[c.NodeKey()]
			o.changes, o.later = append(o.changes, c), end.in.Node
			o.demands = slices.Concat(p.decision.Refused, p.decision.Coming)
		}
	}
	return nil
}

// waitOut lifts the brake, and lets time run until no rule waits and until has come. It tells of each key that is
// written, with the rule whose delay had just passed, or nil.
func waitOut(decider *decide.Decider, in decide.Input, until time.Time, wrote func(nodeplan.Key, *rule.Rule)) (pass, error) {
	in.Admit, in.Tolerated = nil, nil
	var touched []nodeplan.Key
	var delayed *rule.Rule
	// A node that writes nothing before its first report remembers no match either, and would wait for ever.
	for step := 0; ; step++ {
		p, err := settle(in.Now, func() (decide.Input, decide.Decision, error) {
			d, err := decider.Decide(in)
			return in, d, err
		}, func(node *corev1.Node) { in.Node = node })
		for _, key := range p.touched {
			wrote(key, delayed)
		}
		touched = append(touched, p.touched...)
		if due := nextDue(&p.decision); err == nil && due != nil && step <= len(p.decision.Result.Outcomes) {
			in.Now, delayed = due.Due.Add(time.Millisecond), due.Rule
		} else if err == nil && in.Now.Before(until) {
			in.Now = until
		} else {
			p.touched = touched
			return p, err
		}
	}
}

// nextDue is the rule whose delay passes first, or nil.
func nextDue(d *decide.Decision) (first *rule.Outcome) {
	for i := range d.Result.Outcomes {
		if o := &d.Result.Outcomes[i]; o.Verdict == rule.Pending && (first == nil || o.Due.Before(first.Due)) {
			first = o
		}
	}
	return first
}

// differences compares some keys of two versions of a Node.
func differences(before, after *corev1.Node, keys []nodeplan.Key) []Change {
	var changes []Change
	for _, key := range slices.Compact(slices.SortedFunc(slices.Values(keys), nodeplan.Key.Compare)) {
		from, had := nodeplan.Read(before, key)
		to, has := nodeplan.Read(after, key)
		c := Change{Op: Update, Kind: key.Kind, Key: key.Name, From: from.Text, To: to.Text, Detail: words.Detail(to)}
		switch {
		case had == has && key.Kind.Same(from, to):
			continue
		case !had:
			c.Op = Add
		case !has:
			c.Op = Remove
		}
		changes = append(changes, c)
	}
	return changes
}

// remarks are the keys that are held, and those that are given and not written.
func (p pass) remarks() []Change {
	var remarks []Change
	for _, n := range p.decision.Held {
		value, _ := nodeplan.Read(p.in.Node, n.Key)
		remarks = append(remarks, Change{Op: Hold, Kind: n.Kind, Key: n.Name, From: value.Text, Why: n.Reason})
	}
	for _, n := range p.decision.Skipped {
		if !slices.ContainsFunc(p.decision.Held, func(h decide.Note) bool { return h.Key == n.Key }) {
			remarks = append(remarks, Change{Op: Skip, Kind: n.Kind, Key: n.Name, Why: n.Reason})
		}
	}
	for _, c := range p.conflicts {
		remarks = append(remarks, Change{Op: Skip, Kind: c.Kind, Key: c.Name, Why: fmt.Sprintf("another writer has set it to %q, and allowOverwrite is off", c.Found.Text)})
	}
	return remarks
}
