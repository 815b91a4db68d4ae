// Package decide says what one Node should carry, from its NodeFeatures, the rules and its own ledger.
// It is pure: the controller writes its decisions, and the commands show them.
package decide

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"earmark.dev/earmark/internal/brake"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/wake"
)

const (
	// VendorGrace is how long the outputs of another writer's NodeFeature outlast it, so that its rollout causes no blink.
	VendorGrace = 30 * time.Second
	// CRDGrace is how long objects have to come back after their CRD was deleted and created again.
	CRDGrace = 5 * time.Minute
	// gateGrace is how long the start-up gate waits for a reading that a taint depends on. Some never come.
	gateGrace = 30 * time.Second
)

// CRD is the state of one kind.
type CRD struct {
	// Missing, if set, says why objects of the kind cannot be told from none.
	Missing string
	Created time.Time
}

// Input is the current state of all that bears on one Node.
type Input struct {
	Node *corev1.Node
	// Objects are the NodeFeatures for the node from trusted namespaces, in any order.
	Objects    []*report.Object
	Sets       report.SetLookup
	FeatureCRD CRD
	Rules      *Rules
	Now        time.Time

	// PodGone tells whether a pod of Earmark's namespace has stopped. Nil means no.
	PodGone func(types.UID) bool
	// Admit asks the brake. Nil means yes.
	Admit func(brake.Demand) bool
	// Tolerated tells whether Earmark's own pods would survive a NoExecute taint. Nil means yes.
	Tolerated func(corev1.Taint) bool
	// Trace asks the engine to say why each rule matched or missed.
	Trace bool
}

// Decision is the desired state of a Node, and why.
type Decision struct {
	Desired nodeplan.Desired
	// Sources has the sources of each wanted or held key, the winner last. A key that it lacks is built in.
	Sources map[nodeplan.Key][]ledger.Source
	// Held lists the keys that stay because their source could not tell.
	Held []Note
	// Skipped lists the keys that a source gave, and that are not written.
	Skipped []Note
	// HeldSince is zero unless something is held or the agent is silent. NewHold is set if the Node does not say so yet.
	HeldSince time.Time
	NewHold   bool

	// Reporting is set if the node's own NodeFeature is there, and Lost if it once was and is not.
	// Silent is set if the pod that wrote it has stopped.
	Reporting, Lost, Silent bool
	// Refused are the demands that the brake turned down. Coming will be made after a delay or a toleration.
	Refused, Coming []brake.Demand
	// Wake, unless zero, is when the decision changes with nothing but time.
	Wake time.Time

	Features feature.View
	Result   rule.Result
}

// Note is a remark on one key.
type Note struct {
	nodeplan.Key
	Source ledger.Source
	Reason string
	// Fault is set if the source is at fault, as with an invalid value.
	Fault bool
}

// Decider decides under one policy. It is safe for concurrent use.
type Decider struct {
	policy *policy.Policy
	names  ledger.Names
}

// New returns a Decider.
func New(p *policy.Policy) *Decider { return &Decider{p, ledger.NamesFor(p.Instance)} }

// pass is the working state of one decision.
type pass struct {
	*Decider
	in     Input
	before ledger.Ledger
	// others are the keys that other instances own.
	others  nodeplan.Ownership
	memory  ledger.Memory
	reports reports
	offers  offers
	doubts  doubts
	out     Decision
}

func (d *Decider) begin(in Input) (*pass, error) {
	before, err := d.names.Read(in.Node.Annotations)
	if err != nil {
		return nil, err
	}
	in.Now = in.Now.UTC().Truncate(time.Millisecond)
	p := &pass{Decider: d, in: in, before: before, others: d.otherInstances(in.Node)}
	p.memory = ledger.Memory{Reported: before.Reported, Inherited: before.Inherited}
	p.gatherReports()
	return p, nil
}

// Features returns the merged features of the node's NodeFeatures, and when they change with nothing but time, or zero.
// It needs no Rules.
func (d *Decider) Features(in Input) (feature.View, time.Time, error) {
	p, err := d.begin(in)
	if err != nil {
		return feature.View{}, time.Time{}, err
	}
	return p.reports.view, p.out.Wake, nil
}

// Decide fails only if the Node's record is from a later release.
func (d *Decider) Decide(in Input) (Decision, error) {
	p, err := d.begin(in)
	if err != nil {
		return Decision{}, err
	}
	p.offers = newOffers(p.likelyKeys())
	p.out.Sources = make(map[nodeplan.Key][]ledger.Source, len(p.before.Sources))
	p.out.Desired.Owned = p.releasable()

	p.offerReports()
	p.evaluate()
	p.settleValues()
	p.holdDoubted()
	p.brakeRemovals()
	p.want()
	p.finish()
	return p.out, nil
}

func (p *pass) wakeAt(t time.Time) { p.out.Wake = wake.Sooner(p.out.Wake, t) }
