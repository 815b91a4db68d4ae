// Package nodeplan turns a Node and a desired state into changes. It is the one place that decides
// what a writer may set, must leave and has to remove.
package nodeplan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Desired is what one writer wants of a Node. What it owns and neither wants nor keeps is removed.
type Desired struct {
	// Wants has at most one entry for a key, and none that the API server would refuse.
	Wants []Want
	// Keep lists owned keys that stay as they are, because their source could not tell.
	Keep []Key
	// Drop lists keys to remove whoever set them, such as a start-up taint.
	Drop []Key
	// Owned is what the writer's ledger on the Node says. Leave a key out to let go of it without removing it.
	Owned Ownership
	// Ledger gives the annotations that record what the writer owns after the changes. It may be nil.
	Ledger func(Ownership) []Entry
}

// Want is a value for a key, and what to do if someone else has set that key.
type Want struct {
	Key
	Value
	// Overwrite replaces their value if it differs. Otherwise that is a Conflict.
	Overwrite bool
	// Adopt makes the key the writer's own for good. Otherwise an equal value stays theirs,
	// and an overwritten one comes back when the key is no longer wanted.
	Adopt bool
	// Untracked keys are set but never owned.
	Untracked bool
}

// Ownership is the set of keys that a writer has set.
type Ownership map[Key]Claim

// Claim is what a writer knows about a key that it owns.
type Claim struct {
	// Text is the key's value after the changes. Plan fills it for the Ledger, and does not read it.
	Text string
	// Displaced is the value that someone else had given the key.
	Displaced *Value
}

// Entry is one annotation of a ledger.
type Entry struct {
	Name, Text string
	// Absent means that the Node must not have it.
	Absent bool
}

// Op is what happens to a key.
type Op uint8

// The three changes.
const (
	Add Op = iota
	Update
	Remove
)

func (o Op) String() string { return [...]string{"add", "change", "remove"}[o] }

// Change is one difference between a Node and what is desired.
type Change struct {
	Key
	Op       Op
	From, To Value
	// Claims is set when the writer takes a key that it did not own.
	Claims bool
	// Bookkeeping is set for the ledger's annotations.
	Bookkeeping bool
}

// Conflict is a wanted key that keeps someone else's value.
type Conflict struct {
	Key
	Wanted, Found Value
}

// Changes is the result of Plan.
type Changes struct {
	// List is in the order of the wants, then removals by key, then bookkeeping.
	List      []Change
	Conflicts []Conflict
	// Owned is what the ledger records. A status key stays in it until it is seen to have gone,
	// so that a crash between the two patches orphans nothing.
	Owned Ownership
}

// Plan returns what makes node as desired.
func Plan(node *corev1.Node, d Desired) Changes {
	c := Changes{Owned: make(Ownership, len(d.Wants)+len(d.Keep))}
	if unowned := len(d.Wants) - len(d.Owned); unowned > 8 {
		c.List = make([]Change, 0, unowned+8) // A first labelling, and its ledger.
	}
	var untracked []Key
	for _, w := range d.Wants {
		c.want(node, w, d.Owned)
		if w.Untracked {
			untracked = append(untracked, w.Key)
		}
	}
	for _, key := range d.Keep {
		if claim, owned := d.Owned[key]; owned {
			if found, present := Read(node, key); present {
				c.Owned[key] = Claim{found.Text, claim.Displaced}
			}
		}
	}

	unwanted := slices.Clone(d.Drop)
	for key := range d.Owned {
		if _, stays := c.Owned[key]; !stays && !slices.Contains(untracked, key) {
			unwanted = append(unwanted, key)
		}
	}
	slices.SortFunc(unwanted, Key.Compare)
	for _, key := range slices.Compact(unwanted) {
		c.release(node, key, d.Owned)
	}

	if d.Ledger != nil {
		for _, e := range d.Ledger(c.Owned) {
			c.record(node, e)
		}
	}
	return c
}

func (c *Changes) want(node *corev1.Node, w Want, before Ownership) {
	claim, owned := before[w.Key]
	found, present := Read(node, w.Key)
	same := present && w.Kind.Same(found, w.Value)
	if present && !owned {
		switch {
		case same && !w.Adopt:
			return
		case !same && !w.Overwrite:
			c.Conflicts = append(c.Conflicts, Conflict{w.Key, w.Value, found})
			return
		case !w.Adopt:
			theirs := found
			claim.Displaced = &theirs
		}
	}
	if !w.Untracked {
		c.Owned[w.Key] = Claim{w.Text, claim.Displaced}
	}
	if !same {
		c.List = append(c.List, Change{Key: w.Key, Op: setOp(present), From: found, To: w.Value, Claims: !owned && !w.Untracked})
	}
}

func (c *Changes) release(node *corev1.Node, key Key, before Ownership) {
	claim, owned := before[key]
	found, present := Read(node, key)
	switch {
	case !present:
		return
	case claim.Displaced == nil:
		c.List = append(c.List, Change{Key: key, Op: Remove, From: found})
	case key.Kind.Same(found, *claim.Displaced):
		return
	default:
		c.List = append(c.List, Change{Key: key, Op: Update, From: found, To: *claim.Displaced})
	}
	if owned && key.Kind.InStatus() {
		c.Owned[key] = Claim{found.Text, claim.Displaced}
	}
}

func (c *Changes) record(node *corev1.Node, e Entry) {
	found, present := node.Annotations[e.Name]
	change := Change{Key: Key{Annotation, e.Name}, From: Value{Text: found}, Bookkeeping: true}
	switch {
	case e.Absent && present:
		change.Op = Remove
	case !e.Absent && (!present || found != e.Text):
		change.Op, change.To = setOp(present), Value{Text: e.Text}
	default:
		return
	}
	c.List = append(c.List, change)
}

func setOp(present bool) Op {
	if present {
		return Update
	}
	return Add
}
