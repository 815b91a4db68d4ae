// Package explain tells, from the controller's decision, where each key of a Node came from and why another is missing.
package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/machines/syncpolicy"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/words"
)

// OtherWriter is the source of a key that neither Earmark nor a Machine gave.
const OtherWriter = "another writer"

// Explanation is the account of one Node.
type Explanation struct {
	Node string `json:"node"`
	// Reporter says who reports the node's features, or why nobody does.
	Reporter  string    `json:"reporter"`
	Reporting bool      `json:"reporting"`
	HeldSince time.Time `json:"heldSince,omitzero"`
	// Unknown lists what could not be told: features that were not read, and rules that fail.
	Unknown []string `json:"unknown,omitempty"`
	Keys    []Key    `json:"keys"`
	// Asked, Rules and Hints are set for a question about one key. Rules are those that could give it.
	Asked string      `json:"asked,omitempty"`
	Rules []Candidate `json:"rules,omitempty"`
	Hints []string    `json:"hints,omitempty"`
}

// Key is one thing that is on the Node, or that a source gives and is not.
type Key struct {
	Kind    nodeplan.Kind `json:"kind"`
	Name    string        `json:"name"`
	Present bool          `json:"present"`
	Value   string        `json:"value"`
	// Detail is a condition's reason and message.
	Detail string `json:"detail,omitempty"`
	Source string `json:"source"`
	// Also are the other sources that give it, which Source overrides.
	Also []string `json:"also,omitempty"`
	// Held says why it stays although its source could not tell.
	Held string `json:"held,omitempty"`
	// Note says why it is missing, or is not as its source would have it.
	Note string `json:"note,omitempty"`
}

// NodeKey is the key's identity.
func (k Key) NodeKey() nodeplan.Key { return nodeplan.Key{Kind: k.Kind, Name: k.Name} }

// Found reports whether any of the keys is on the Node.
func (e *Explanation) Found() bool {
	return slices.ContainsFunc(e.Keys, func(k Key) bool { return k.Present })
}

// Case is a decision, made with a trace, and what it was made from.
type Case struct {
	Policy   *policy.Policy
	Input    decide.Input
	Decision decide.Decision
}

// Node explains every key but the annotations that track the others.
func (c Case) Node() *Explanation {
	e := c.explain()
	e.Keys = slices.DeleteFunc(e.Keys, func(k Key) bool { return k.Source == bookkeeping })
	return e
}

const bookkeeping = "the record of who owns the other keys"

func (c Case) explain() *Explanation {
	node, d := c.Input.Node, &c.Decision
	e := &Explanation{Node: node.Name, Reporter: c.reporter(), Reporting: d.Reporting && !d.Silent, HeldSince: d.HeldSince, Unknown: c.unknown(), Keys: []Key{}}
	plan := nodeplan.Plan(node, d.Desired)
	sources, notes := c.sources(plan), c.notes(plan)
	keys := nodeplan.Keys(node)
	for key := range notes {
		keys = append(keys, key)
	}
	slices.SortFunc(keys, nodeplan.Key.Compare)
	for _, key := range slices.Compact(keys) {
		value, present := nodeplan.Read(node, key)
		k := Key{Kind: key.Kind, Name: key.Name, Present: present, Value: value.Text, Detail: words.Detail(value), Source: sources[key], Note: notes[key].text}
		if !present {
			k.Source = cmp.Or(describe(notes[key].source, key), k.Source)
		}
		k.Source = cmp.Or(k.Source, OtherWriter)
		if i := slices.IndexFunc(d.Held, func(n decide.Note) bool { return n.Key == key }); i >= 0 {
			k.Held = d.Held[i].Reason
			if strings.Contains(k.Held, k.Note) {
				k.Note = ""
			}
			k.Held = strings.TrimPrefix(k.Held, k.Source+": ")
		}
		for _, source := range d.Sources[key] {
			if other := describe(source, key); other != k.Source && !slices.Contains(k.Also, other) {
				k.Also = append(k.Also, other)
			}
		}
		e.Keys = append(e.Keys, k)
	}
	return e
}

// sources names who put each key on the Node. Each later step knows better than those before it.
func (c Case) sources(plan nodeplan.Changes) map[nodeplan.Key]string {
	node, sources := c.Input.Node, map[nodeplan.Key]string{}
	for _, origin := range syncpolicy.Origins(node) {
		sources[origin.Key] = fmt.Sprintf("Machine %s (%s)", origin.Machine, origin.Why)
	}
	for _, name := range []string{earmark.MachineRecordAnnotation, clusterv1.LabelsFromMachineAnnotation, clusterv1.AnnotationsFromMachineAnnotation, clusterv1.TaintsFromMachineAnnotation} {
		sources[nodeplan.Key{Kind: nodeplan.Annotation, Name: name}] = bookkeeping
	}
	for _, instance := range append(ledger.Instances(node.Annotations), c.Policy.Instance) {
		names := ledger.NamesFor(instance)
		for _, name := range append(names.Tracking[:], names.Record, names.Held) {
			sources[nodeplan.Key{Kind: nodeplan.Annotation, Name: name}] = bookkeeping
		}
		written, _ := names.Read(node.Annotations) // Decide has read this instance's, and another's is its own affair.
		for key := range written.Owned {
			if sources[key] = describe(written.SourcesOf(key)[0], key); instance != c.Policy.Instance {
				sources[key] += fmt.Sprintf(", through the instance %q", instance)
			}
		}
	}
	for _, w := range c.Decision.Desired.Wants {
		if _, ours := plan.Owned[w.Key]; ours {
			sources[w.Key] = describe(c.winner(w.Key), w.Key)
		}
	}
	for _, n := range c.Decision.Held {
		sources[n.Key] = describe(n.Source, n.Key)
	}
	return sources
}

func (c Case) winner(key nodeplan.Key) ledger.Source {
	if sources := c.Decision.Sources[key]; len(sources) > 0 {
		return sources[len(sources)-1]
	}
	return ledger.Builtin
}

// describe tells the agent's sources apart, by the word that each begins its labels with.
func describe(source ledger.Source, key nodeplan.Key) string {
	name, builtIn := strings.CutPrefix(key.Name, policy.DefaultPrefix)
	if word, _, ok := strings.Cut(name, "-"); source == ledger.Builtin && builtIn && ok {
		return fmt.Sprintf("the agent's %s source", word)
	}
	return source.Describe()
}

type note struct {
	source ledger.Source
	text   string
}

// notes say, for each key that is not as a source gives it, why not.
func (c Case) notes(plan nodeplan.Changes) map[nodeplan.Key]note {
	notes := map[nodeplan.Key]note{}
	for _, change := range plan.List {
		switch {
		case change.Bookkeeping:
		case change.Op == nodeplan.Remove:
			notes[change.Key] = note{text: "no source gives it any more, and the controller has yet to remove it"}
		default:
			notes[change.Key] = note{c.winner(change.Key), fmt.Sprintf("the controller has yet to set it to %q", change.To.Text)}
		}
	}
	for _, conflict := range plan.Conflicts {
		source := c.winner(conflict.Key)
		notes[conflict.Key] = note{source, fmt.Sprintf("%s gives %q, but allowOverwrite is off", describe(source, conflict.Key), conflict.Wanted.Text)}
	}
	for _, n := range c.Decision.Skipped {
		notes[n.Key] = note{n.Source, n.Reason}
	}
	return notes
}

func (c Case) reporter() string {
	if !c.Decision.Reporting {
		return "not reporting: " + c.Decision.Features.RestUnknown
	}
	// The agent's object comes before one that NFD's worker has left behind.
	own := slices.MaxFunc(c.Input.Objects, func(a, b *report.Object) int {
		rank := func(o *report.Object) int {
			if o.Name != c.Input.Node.Name {
				return -1
			}
			return int(o.Writer)
		}
		return cmp.Compare(rank(a), rank(b))
	})
	writer := map[report.Writer]string{report.Agent: "the agent", report.NFDWorker: "NFD's worker", report.OtherWriter: "another program"}[own.Writer]
	text := fmt.Sprintf("reported by %s, in NodeFeature %s/%s", writer, own.Namespace, own.Name)
	if c.Decision.Silent {
		text += "; its pod has stopped, so all keys follow its last report"
	}
	return text
}

// unreadable lists what the node's reporters could not read.
func (c Case) unreadable() (all []string) {
	for _, o := range c.Input.Objects {
		for _, u := range o.Unreadable {
			all = append(all, strings.TrimPrefix(strings.Join(u.Features, ", ")+": "+u.Reason, ": "))
		}
	}
	return all
}

func (c Case) unknown() []string {
	unknown := c.unreadable()
	for name, why := range c.Decision.Features.Unknown {
		if !slices.ContainsFunc(unknown, func(told string) bool { return strings.HasSuffix(told, why) }) && why != c.Decision.Features.RestUnknown {
			unknown = append(unknown, name+": "+why)
		}
	}
	slices.Sort(unknown)
	for _, o := range c.Decision.Result.Outcomes {
		if o.Verdict == rule.Unknown && o.Cause.Error {
			unknown = append(unknown, c.Input.Rules.Source(o.Rule).Describe()+": "+o.Cause.Text)
		}
	}
	return unknown
}
