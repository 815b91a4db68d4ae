package machines

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/health"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/workload"
)

const (
	machineWriters = 4
	// goodNewsTime is how long a pass may spend on healthy Machines before it looks for new failures again.
	goodNewsTime = 200 * time.Millisecond
)

// judge runs all of the Cluster's checks.
func (l *loop) judge(ctx context.Context) error {
	in := health.Input{
		Now: time.Now(), Cluster: l.clusters.Get(l.key.Namespace, l.key.Name), Machines: l.machines.Group(l.key.String()),
		Checks: slices.DeleteFunc(l.checks.Group(l.key.String()), func(c *clusterv1.MachineHealthCheck) bool { return !l.inScope(c) }),
		Beside: l.detector.Mode().Beside(), ReportOnly: l.options.reportOnly, Timers: l.timers,
	}
	finder := &nodeFinder{}
	in.Node = finder.find
	if in.Cluster != nil && !l.inScope(in.Cluster) {
		return nil
	}
	if in.Cluster != nil && capi.Reached(in.Cluster, clusterv1.ClusterControlPlaneInitializedCondition, in.Beside) {
		var state capi.Notice
		if finder.connection, state = l.connection(); state.Reason == workload.Connecting {
			return nil
		} else if finder.connection == nil {
			in.Outage = state.Message
		}
	}

	plan := health.Decide(in)
	requested, err := l.confirm(ctx, &in, &plan, finder)
	if err != nil {
		return err
	}
	l.timers = plan.Timers
	if !plan.Next.IsZero() {
		l.verdicts.AddAfter(healthTask, time.Until(plan.Next))
	}
	return l.apply(ctx, plan, requested, in.Beside)
}

// apply writes a plan: what it spends of any budget, then the Machines, then the checks.
func (l *loop) apply(ctx context.Context, plan health.Plan, requested map[*clusterv1.Machine]bool, beside bool) error {
	var errs []error
	unpaid := map[*clusterv1.MachineHealthCheck]bool{}
	current := make([]*clusterv1.MachineHealthCheck, len(plan.Checks))
	for i, p := range plan.Checks {
		if p.Spends {
			var err error
			current[i], err = l.writeCheckMetadata(ctx, p, beside)
			errs, unpaid[p.Check] = append(errs, err), err != nil
		}
	}

	var writers errgroup.Group
	writers.SetLimit(machineWriters)
	machineErrs, start := make([]error, len(plan.Machines)), time.Now()
	for i, p := range plan.Machines {
		if p.Verdict.State == health.Healthy && time.Since(start) > goodNewsTime {
			l.verdicts.Add(healthTask)
			break
		}
		if !unpaid[p.Check] {
			writers.Go(func() error {
				machineErrs[i] = l.writeMachine(ctx, &p, requested[p.Machine], beside)
				return nil // One Machine's failure stops no other.
			})
		}
	}
	_ = writers.Wait()
	errs = append(errs, machineErrs...)

	clean := errors.Join(errs...) == nil
	for i, p := range plan.Checks {
		if !p.Spends {
			var err error
			current[i], err = l.writeCheckMetadata(ctx, p, beside)
			errs = append(errs, err)
		}
		errs = append(errs, l.writeCheckStatus(ctx, p, current[i], clean, beside))
	}
	return errors.Join(errs...)
}

func (l *loop) writeCheckMetadata(ctx context.Context, p health.CheckPlan, beside bool) (*clusterv1.MachineHealthCheck, error) {
	if err := l.guard(beside); err != nil {
		return p.Check, err
	}
	updated := *p.Check
	updated.ObjectMeta = p.Updated.ObjectMeta
	written, err := patch(ctx, l.controller, l.checks, definition, p.Check, &updated)
	if err == nil {
		for _, warning := range p.Warnings {
			l.warn(p.Check, warning)
		}
	}
	return written, err
}

func (l *loop) writeCheckStatus(ctx context.Context, p health.CheckPlan, current *clusterv1.MachineHealthCheck, clean, beside bool) error {
	if err := l.guard(beside); err != nil {
		return err
	}
	updated := *current
	if updated.Status = p.Updated.Status; p.Judged && clean {
		updated.Status.ObservedGeneration = p.Check.Generation
	}
	_, err := patch(ctx, l.controller, l.checks, status, current, &updated)
	return err
}
