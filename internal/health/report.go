package health

import (
	"fmt"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines/capi"
)

// flapping is how often a timer must start again before that is reported. A node that dies often does it once.
const flapping = 2

// report is the text that people read on the check. Countdowns are given as moments, so it changes only with the facts.
func (in *Input) report(r *run, warnings []capi.Notice) string {
	lines := []string{"mode: " + in.mode(r)}
	if r.verdicts != nil {
		lines = append(lines, fmt.Sprintf("healthy: %d of %d", r.healthy, len(r.targets)))
	}
	var unhealthy, countdowns []string
	for _, m := range r.targets {
		switch v := r.verdicts[m]; {
		case v.State == Unhealthy:
			unhealthy = append(unhealthy, fmt.Sprintf("unhealthy: %s: %s", m.Name, v.Message))
		case !v.Deadline.IsZero():
			countdowns = append(countdowns, fmt.Sprintf("unhealthy at %s: %s: %s", stamp(v.Deadline), m.Name, v.Message))
		}
	}
	slices.Sort(countdowns)
	lines = slices.Concat(lines, capi.Some(unhealthy), capi.Some(countdowns))
	for _, w := range warnings {
		lines = append(lines, "warning "+w.Reason+": "+w.Message)
	}
	return strings.Join(lines, "\n")
}

func (in *Input) mode(r *run) string {
	switch {
	case !r.ours:
		return "observing; Cluster API's manager runs this check"
	case r.role == frozen:
		return "refused"
	case r.role == reporting:
		return "report only"
	case r.handedOver:
		return "enforcing; handed over by Cluster API's manager"
	}
	return "enforcing"
}

func (in *Input) warnings(r *run, timers Timers) []capi.Notice {
	switch {
	case r.invalid != nil:
		return []capi.Notice{*r.invalid}
	case in.Outage != "":
		return []capi.Notice{in.outage()}
	}
	var warnings []capi.Notice
	warn := func(reason, format string, args ...any) {
		warnings = append(warnings, capi.Noticef(reason, format, args...))
	}
	list := func(names []string) string { return strings.Join(capi.Some(names), ", ") }

	if !r.allowed && slices.ContainsFunc(r.targets, func(m *clusterv1.Machine) bool { return r.verdicts[m].State == Unhealthy }) {
		warn("RemediationRestricted", "%s", r.restriction())
	}
	if r.deferred > 0 {
		warnings = append(warnings, r.overBudget())
	}
	if len(r.unheeded) > 0 {
		warn("NoRemediator", "Nobody will act on the mark on %s", list(r.unheeded))
	}
	if names, cause := r.failedRequests(); len(names) > 0 {
		warn("RemediationFailed", "There is no remediation request for %s: %s", list(names), cause)
	}
	if len(r.overlaps) > 0 {
		warn("Overlap", "Some Machines are also checked by %s", list(slices.Sorted(slices.Values(r.overlaps))))
	}
	var flaps []string
	for _, m := range r.targets {
		if timers[r.timerKey(m)].restarts >= flapping {
			flaps = append(flaps, m.Name)
		}
	}
	if len(flaps) > 0 {
		warn("Flapping", "The Nodes of %s keep going from one bad status to another, which starts their timers again", list(flaps))
	}
	switch targets := len(r.targets); {
	case r.roundsToNothing(targets) && !r.atLeastOne:
		warn("LimitIsZero", "%s of %d Machines rounds down to 0, so none is ever remediated", r.most.String(), targets)
	case targets > 1 && r.limit(targets) >= targets && r.budget.most == 0:
		warn("NoLimit", "All Machines may be remediated at once; set spec.remediation.triggerIf")
	}
	if !r.ours {
		if capi.Annotated(in.Cluster, clusterv1.PausedAnnotation) {
			warn("NotPaused", "Cluster API's manager runs checks despite %s on the Cluster; set spec.paused", clusterv1.PausedAnnotation)
		}
		if in.ReportOnly || r.reportOnly || slices.ContainsFunc([]string{v1alpha1.BudgetAnnotation, v1alpha1.AtLeastOneAnnotation}, func(key string) bool {
			return capi.Annotated(r.check, key) || capi.Annotated(in.Cluster, key)
		}) {
			warn("OptionsIgnored", "Cluster API's manager knows nothing of Earmark's options, and goes on marking; hand the check over")
		}
	}
	return warnings
}
