package health

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/capi"
)

// MachinePlan is what should be done about one Machine, in the order of the fields.
type MachinePlan struct {
	Machine *clusterv1.Machine
	// Check gave the Verdict. It is nil if a mark is only withdrawn.
	Check   *clusterv1.MachineHealthCheck
	Verdict Verdict

	// Condemns is set if Updated has a new failed verdict or a new mark, which a live read must confirm first.
	Condemns bool
	// Cancel lists the kinds of remediation request to delete.
	Cancel []schema.GroupVersionKind
	// Updated is the Machine with its new status, or nil if that is unchanged.
	Updated *clusterv1.Machine
	// Request is set if a remediation request should exist, made from Check's template.
	Request bool

	// Marks is set if Updated asks the Machine's owner for remediation, and NoTaker if nobody will answer.
	Marks   bool
	NoTaker string
}

func (in *Input) planMachine(runs []*run, m *clusterv1.Machine) (MachinePlan, bool) {
	author, _ := signed(m, verdictCondition)
	if !in.mayWrite(runs, m, author) {
		return MachinePlan{}, false
	}
	winner, verdict := strongest(runs, m, author)
	if author == "" && (winner == nil || verdict.State == Undecided || verdict.State == Healthy && settled(m)) {
		return MachinePlan{}, false // Nearly every Machine, on nearly every pass.
	}
	p := MachinePlan{Machine: m, Verdict: verdict, Updated: m.DeepCopy()}
	switch {
	case winner != nil && verdict.State == Healthy:
		p.Check = winner.check
		p.withdrawOwnerMark()
		p.cancelRequests(schema.GroupVersionKind{})
		set(p.Updated, verdictCondition, metav1.ConditionTrue, capi.Notice{Reason: clusterv1.MachineHealthCheckSucceededReason}, in.Now)
	case verdict.State == Unhealthy:
		p.Check = winner.check
		in.condemn(&p, winner)
	default:
		in.review(&p, runs, author)
	}
	if equality.Semantic.DeepEqual(p.Updated.Status, m.Status) {
		p.Updated = nil
	}
	return p, p.Updated != nil || p.Request || len(p.Cancel) > 0
}

// settled reports whether a healthy Machine's conditions already say all that there is to say.
func settled(m *clusterv1.Machine) bool {
	c := capi.Get(m, verdictCondition)
	return c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == m.Generation &&
		capi.Get(m, ownerCondition) == nil && capi.Get(m, externalCondition) == nil
}

// mayWrite reports whether the Machine's health conditions are Earmark's to change.
func (in *Input) mayWrite(runs []*run, m *clusterv1.Machine, author string) bool {
	if in.Cluster == nil || capi.PausedBy(in.Cluster, in.Cluster) != "" {
		return false
	}
	may := !in.Beside
	for _, r := range runs {
		switch {
		case r.role == frozen && r.check.Name == author:
			return false
		case !r.ours && r.pausedBy == "" && (r.selector == nil || r.selects(m)):
			// Cluster API's manager writes them. To it, an empty selector selects everything.
			return false
		case r.handedOver && (r.selects(m) || r.check.Name == author):
			may = true
		}
	}
	return may
}

// strongest picks the verdict that counts: the worst, then one that may be acted on, then that of the mark's author.
func strongest(runs []*run, m *clusterv1.Machine, author string) (winner *run, verdict Verdict) {
	best := -1
	for _, r := range runs {
		v, ok := r.verdicts[m]
		if !ok || r.role != enforcing {
			continue
		}
		rank := 4 * int(v.State)
		if r.allowed {
			rank += 2
		}
		if r.check.Name == author {
			rank++
		}
		if rank > best {
			best, winner, verdict = rank, r, v
		}
	}
	return winner, verdict
}

// condemn writes the failed verdict, and asks for remediation if that is allowed.
func (in *Input) condemn(p *MachinePlan, r *run) {
	m, template := p.Machine, r.check.Spec.Remediation.TemplateRef
	external := template.IsDefined()
	p.Condemns = !isFalse(m, verdictCondition)
	if !r.allowed || external {
		p.withdrawOwnerMark()
	}
	if r.allowed {
		p.cancelRequests(RequestKind(template))
	}
	set(p.Updated, verdictCondition, metav1.ConditionFalse, sign(p.Verdict.Notice, r.check), in.Now)
	if !r.allowed || m.DeletionTimestamp != nil {
		return
	}

	owner := capi.Get(m, ownerCondition)
	asked := !external && owner != nil && owner.Status != metav1.ConditionTrue || external && capi.Get(p.Updated, externalCondition) != nil
	if !asked && !r.budget.spend(m.Name, p.episode(), in.Now) {
		r.deferred++
		return
	}
	if external {
		p.Request = true
		return
	}
	if p.NoTaker = in.noTaker(m); p.NoTaker != "" {
		r.unheeded = append(r.unheeded, m.Name)
	}
	if !asked {
		p.Condemns, p.Marks = true, true
		waiting := capi.Notice{Reason: clusterv1.MachineOwnerRemediatedWaitingForRemediationReason, Message: cmp.Or(p.NoTaker, "Waiting for the Machine's owner")}
		set(p.Updated, ownerCondition, metav1.ConditionFalse, sign(waiting, r.check), in.Now)
	}
}

// episode is a moment that stays the same throughout one failure of the Machine.
func (p *MachinePlan) episode() time.Time {
	if c := capi.Get(p.Machine, verdictCondition); c != nil && p.Verdict.Deadline.IsZero() {
		return c.LastTransitionTime.Time
	}
	return p.Verdict.Deadline
}

// noTaker says why nobody will act on a mark, or "" if somebody may. Control planes have managers of their own.
func (in *Input) noTaker(m *clusterv1.Machine) string {
	switch owner := metav1.GetControllerOfNoCopy(m); {
	case owner == nil:
		return "Nobody will act on this mark: the Machine has no owner"
	case capi.RefersTo(owner, "MachinePool"):
		return "Nobody will act on this mark: a MachinePool does not replace marked Machines"
	case capi.RefersTo(owner, "MachineSet") && !in.Beside:
		return "Nobody will act on this mark: Cluster API's manager, which runs MachineSets, is not running"
	}
	return ""
}

// review looks again at an earlier mark of Earmark's on a Machine that has no firm verdict now.
func (in *Input) review(p *MachinePlan, runs []*run, author string) {
	m := p.Machine
	if deletionBegan(m) {
		return
	}
	if i := slices.IndexFunc(runs, func(r *run) bool { return r.check.Name == author }); i >= 0 {
		if r := runs[i]; r.role == enforcing && r.selects(m) && !exempt(m) {
			if in.Outage != "" {
				return
			}
			if r.verdicts[m].State == Undecided {
				if !r.allowed {
					p.withdrawOwnerMark()
				}
				return
			}
		}
	}
	p.withdrawOwnerMark()
	p.cancelRequests(schema.GroupVersionKind{})
	remove(p.Updated, verdictCondition)
}

func deletionBegan(m *clusterv1.Machine) bool {
	c := capi.Get(m, ownerCondition)
	return m.DeletionTimestamp != nil ||
		c != nil && c.Status == metav1.ConditionFalse && c.Reason == clusterv1.MachineSetMachineRemediationMachineDeletingReason
}

// withdrawOwnerMark takes back Earmark's own request to the owner. An owner that puts a request off rewrites its reason
// and message, and then the verdict tells whose it is.
func (p *MachinePlan) withdrawOwnerMark() {
	m := p.Machine
	if !isFalse(m, ownerCondition) || deletionBegan(m) {
		return
	}
	author, _ := signed(m, ownerCondition)
	if capi.Get(m, ownerCondition).Reason != clusterv1.MachineOwnerRemediatedWaitingForRemediationReason {
		author, _ = signed(m, verdictCondition)
	}
	if author != "" {
		remove(p.Updated, ownerCondition)
	}
}

// cancelRequests deletes the remediation requests that the Machine may have, except of the kind to keep.
func (p *MachinePlan) cancelRequests(keep schema.GroupVersionKind) {
	m := p.Machine
	_, byVerdict := signed(m, verdictCondition)
	_, byCondition := signed(m, externalCondition)
	kinds := []schema.GroupVersionKind{byVerdict, byCondition}
	if p.Check != nil && (isFalse(m, verdictCondition) || isFalse(m, externalCondition)) {
		// Cluster API's manager may have made one, and it signs nothing.
		kinds = append(kinds, RequestKind(p.Check.Spec.Remediation.TemplateRef))
	}
	for _, kind := range kinds {
		if kind.Kind != "" && kind.GroupKind() != keep.GroupKind() && !slices.Contains(p.Cancel, kind) {
			p.Cancel = append(p.Cancel, kind)
		}
	}
	if keep.Kind == "" || len(p.Cancel) > 0 {
		remove(p.Updated, externalCondition)
	}
}
