package impact

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"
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

// pass is the last of the controller's passes over a node, with the Node as it leaves it.
type pass struct {
	in        decide.Input
	decision  decide.Decision
	conflicts []nodeplan.Conflict
	// touched are the keys that any of the passes wrote, and wrote is set even if that was only bookkeeping.
	touched []nodeplan.Key
	wrote   bool
}

// settle applies a decision, and decides again until no key changes.
func settle(d cluster.Decided, again func(*corev1.Node) cluster.Decided) (p pass, err error) {
	for passes := 1; d.Err == nil; passes++ {
		plan, before := nodeplan.Plan(d.Input.Node, d.Decision.Desired), len(p.touched)
		p.in, p.decision, p.conflicts = d.Input, d.Decision, plan.Conflicts
		for _, c := range plan.List {
			if !c.Bookkeeping {
				p.touched = append(p.touched, c.Key)
			}
		}
		if len(plan.List) > 0 {
			p.in.Node, p.wrote = plan.Apply(p.in.Node, p.in.Now), true
		}
		if len(p.touched) == before || passes == mostPasses || isFinal(&d.Decision) {
			break
		}
		d = again(p.in.Node)
	}
	return p, d.Err
}

// isFinal reports whether a decision rests on nothing that its own write could change. That holds for nearly every node.
func isFinal(d *decide.Decision) bool {
	return d.Reporting && len(d.Held)+len(d.Skipped)+len(d.Coming) == 0 &&
		!slices.ContainsFunc(d.Result.Outcomes, func(o rule.Outcome) bool { return o.Verdict == rule.Unknown || o.Verdict == rule.Pending })
}

func (s *simulation) settle(e *cluster.Evaluator, name string, first cluster.Decided) (pass, error) {
	return settle(first, func(node *corev1.Node) (d cluster.Decided) {
		s.write(node)
		d.Input, d.Decision, d.Err = e.Decide(name, s.now)
		return d
	})
}

func (s *simulation) write(node *corev1.Node) {
	node.ResourceVersion = "" // The store takes a Node without one as newer.
	s.store.Refresh(node)
}

// baseline leaves a node as the current rules would, and returns what they hold or skip there.
// It passes over an error, as the pass under the new rules meets it too.
func (s *simulation) baseline(name string, first cluster.Decided) []Change {
	p, _ := s.settle(s.current, name, first)
	if p.wrote {
		s.write(p.in.Node)
	}
	return p.remarks()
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

func (s *simulation) change(name string, first cluster.Decided, remarked []Change) outcome {
	if isFinal(&first.Decision) {
		first.Decision.Desired.Ledger = nil // No pass follows that would read it.
	}
	p, err := s.settle(s.next, name, first)
	s.count(name, p.decision)
	o := outcome{name: name, err: err, before: first.Input.Node, soon: p.in.Node, later: p.in.Node}
	if err != nil {
		return o
	}
	o.changes = differences(o.before, o.soon, p.touched)
	if len(p.decision.Refused)+len(p.decision.Coming) > 0 || nextDue(&p.decision) != nil {
		o.err = s.addWaiting(&o, p)
	}
	for _, remark := range p.remarks() {
		shown := func(c Change) bool { return c.NodeKey() == remark.NodeKey() && c.Waits != "" }
		if !slices.Contains(remarked, remark) && !slices.ContainsFunc(o.changes, shown) {
			o.changes = append(o.changes, remark)
		}
	}
	slices.SortStableFunc(o.changes, func(a, b Change) int {
		return cmp.Or(cmp.Compare(a.Waits+a.Why, b.Waits+b.Why), a.NodeKey().Compare(b.NodeKey()))
	})
	if len(o.changes) == 0 {
		return outcome{name: name, err: o.err}
	}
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
	decideOn := func(node *corev1.Node) (d cluster.Decided) {
		d.Input = in
		d.Input.Node = node
		d.Decision, d.Err = decider.Decide(d.Input)
		return d
	}
	// A node that writes nothing before its first report remembers no match either, and would wait for ever.
	for step := 0; ; step++ {
		p, err := settle(decideOn(in.Node), decideOn)
		in.Node = p.in.Node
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

// finalPasses waits each node out under some rules, and returns what use makes of the Node as it was and the last pass.
func finalPasses[T any](store *cluster.Store, nodes []string, rules *cluster.Rules, now time.Time, use func(*corev1.Node, pass) T) ([]T, error) {
	decider := decide.New(store.Policy())
	var failure atomic.Pointer[error]
	results := cluster.EachNode(nodes, nil, func(name string) (result T) {
		in, exists := store.Input(name, now)
		p, err := pass{}, cluster.ErrNoNode
		if in.Rules = rules.Rules; exists {
			p, err = waitOut(decider, in, time.Time{}, func(nodeplan.Key, *rule.Rule) {})
		}
		if err != nil {
			failure.Store(new(fmt.Errorf("on the Node %s: %w", name, err)))
			return result
		}
		return use(in.Node, p)
	})
	if err := failure.Load(); err != nil {
		return nil, *err
	}
	return results, nil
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
