package health

import (
	"cmp"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines/capi"
)

// Input is one Cluster as it is now. Decide changes none of it.
type Input struct {
	Now time.Time
	// Cluster is nil if the checks name one that does not exist.
	Cluster  *clusterv1.Cluster
	Checks   []*clusterv1.MachineHealthCheck
	Machines []*clusterv1.Machine
	// Node finds a Machine's Node.
	Node func(*clusterv1.Machine) Node
	// Outage says why the workload cluster cannot be read, if it cannot.
	Outage string
	// Beside is set where Cluster API's manager runs the checks, except those that are handed over.
	Beside bool
	// ReportOnly stops every check from marking.
	ReportOnly bool
	// Timers comes from the last Plan. It only serves to report flapping.
	Timers Timers
}

// Plan is what should be written. All of a Cluster's checks are decided together, so each Machine has one writer.
type Plan struct {
	Checks []CheckPlan
	// Machines has those that need something done, the worst first.
	Machines []MachinePlan
	// Next is the first moment at which time alone changes the plan, or zero.
	Next   time.Time
	Timers Timers
}

// role is how far Earmark goes with a check.
type role int

const (
	// frozen checks are paused or invalid: they give no verdicts, and their marks stay as they are.
	frozen role = iota
	// observing checks are run by Cluster API's manager.
	observing
	// reporting checks mark nothing.
	reporting
	enforcing
)

// run is one check, evaluated.
type run struct {
	spec
	check      *clusterv1.MachineHealthCheck
	role       role
	handedOver bool
	// ours is set where Earmark, not Cluster API's manager, writes the check's status.
	ours     bool
	pausedBy string
	invalid  *capi.Notice

	targets  []*clusterv1.Machine
	verdicts map[*clusterv1.Machine]Verdict
	healthy  int
	allowed  bool
	// deferred counts the Machines that wait for the budget.
	deferred int
	// overlaps names the other checks that share a target, and unheeded the Machines whose mark nobody acts on.
	overlaps, unheeded []string
}

// Decide evaluates a Cluster's checks.
func Decide(in Input) Plan {
	in.Machines = sortedByName(in.Machines)
	var runs []*run
	selection := newSelection(in.Machines)
	for _, check := range sortedByName(in.Checks) {
		r := in.assign(check)
		in.evaluate(r, selection.add(r))
		runs = append(runs, r)
	}

	plan := Plan{Timers: in.Timers.advance(runs)}
	for _, m := range in.Machines {
		bearing := selection.bearingOn(m)
		noteOverlaps(bearing, m)
		if p, ok := in.planMachine(bearing, m); ok {
			plan.Machines = append(plan.Machines, p)
		}
	}
	slices.SortStableFunc(plan.Machines, func(a, b MachinePlan) int { return cmp.Compare(b.Verdict.State, a.Verdict.State) })
	for _, r := range runs {
		plan.Checks = append(plan.Checks, in.planCheck(r, plan.Timers))
		for _, v := range r.verdicts {
			if v.State == Undecided {
				plan.wakeAfter(v.Deadline)
			}
		}
		if r.deferred > 0 {
			plan.wakeAfter(r.budget.renewsAt())
		}
	}
	return plan
}

func sortedByName[T metav1.Object](objects []T) []T {
	return slices.SortedFunc(slices.Values(objects), func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
}

func (p *Plan) wakeAfter(deadline time.Time) {
	// A timer fires only once its deadline is past.
	if next := deadline.Add(time.Millisecond); !deadline.IsZero() && (p.Next.IsZero() || next.Before(p.Next)) {
		p.Next = next
	}
}

func (in *Input) evaluate(r *run, selected []*clusterv1.Machine) {
	if r.role == frozen || in.Outage != "" {
		return
	}
	r.verdicts = make(map[*clusterv1.Machine]Verdict, len(selected))
	for _, m := range selected {
		if exempt(m) {
			continue
		}
		verdict := in.judge(&r.check.Spec.Checks, m)
		r.targets, r.verdicts[m] = append(r.targets, m), verdict
		if verdict.State == Healthy {
			r.healthy++
		}
	}
	r.allowed = r.least <= r.notHealthy() && r.notHealthy() <= r.limit(len(r.targets))
}

func (r *run) notHealthy() int { return len(r.targets) - r.healthy }

// assign gives a check its role.
func (in *Input) assign(check *clusterv1.MachineHealthCheck) *run {
	optedIn, _ := capi.Switch(check.Annotations, v1alpha1.HandOverAnnotation) // parse reports a bad value.
	r := &run{check: check, handedOver: optedIn && capi.Annotated(check, clusterv1.PausedAnnotation)}
	r.ours = !in.Beside || r.handedOver
	if in.Cluster == nil {
		r.invalid = new(capi.Noticef("ClusterNotFound", "spec.clusterName: there is no Cluster %s", check.Spec.ClusterName))
		return r
	}
	var err error
	if r.spec, err = parse(check, in.Cluster); err != nil {
		r.invalid = new(capi.Noticef("InvalidSpec", "%v", err))
	}
	if r.ours {
		r.pausedBy = capi.PausedBy(in.Cluster, in.Cluster)
	} else {
		// Cluster API's manager counts and limits without Earmark's options.
		r.atLeastOne, r.budget = false, budget{}
	}
	if !r.handedOver {
		r.pausedBy = cmp.Or(capi.PausedBy(in.Cluster, check), r.pausedBy)
	}
	switch {
	case r.invalid != nil || r.pausedBy != "":
		r.role = frozen
	case !r.ours:
		r.role = observing
	case in.ReportOnly || r.reportOnly:
		r.role = reporting
	default:
		r.role = enforcing
	}
	return r
}

func noteOverlaps(runs []*run, m *clusterv1.Machine) {
	var sharing []*run
	for _, r := range runs {
		if _, ok := r.verdicts[m]; ok {
			sharing = append(sharing, r)
		}
	}
	for _, r := range sharing {
		for _, other := range sharing {
			if other != r && !slices.Contains(r.overlaps, other.check.Name) {
				r.overlaps = append(r.overlaps, other.check.Name)
			}
		}
	}
}
