package machines

import (
	"context"
	"errors"
	"slices"

	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/health"
)

// confirm decides again from live reads if the plan condemns any Machine, and leaves in it only what they bear out.
// It returns the Machines whose remediation request exists already.
func (l *loop) confirm(ctx context.Context, in *health.Input, plan *health.Plan, finder *nodeFinder) (map[*clusterv1.Machine]bool, error) {
	requested := map[*clusterv1.Machine]bool{}
	grave := func(p health.MachinePlan) bool { return p.Condemns || p.Request && !requested[p.Machine] }
	var doubted []*clusterv1.Machine
	var checks []*clusterv1.MachineHealthCheck
	for _, p := range plan.Machines {
		if p.Request {
			// If it cannot be read, creating it will say why.
			request, _ := l.request(ctx, p.Machine, health.RequestKind(p.Check.Spec.Remediation.TemplateRef))
			requested[p.Machine] = request != nil
		}
		if grave(p) {
			if doubted = append(doubted, p.Machine); !slices.Contains(checks, p.Check) {
				checks = append(checks, p.Check)
			}
		}
	}
	if len(doubted) == 0 {
		return requested, nil
	}

	// The Machine itself needs no read, as the patch that marks it names the version that was judged.
	err := unchanged(ctx, l.client, in.Cluster, &clusterv1.Cluster{})
	for _, check := range checks {
		err = errors.Join(err, unchanged(ctx, l.client, check, &clusterv1.MachineHealthCheck{}))
	}
	if err != nil {
		return nil, err
	}
	if err := finder.read(ctx, doubted); err != nil {
		klog.ErrorS(err, "Cannot confirm a verdict", "cluster", l.key)
		l.metrics.failures.WithLabelValues(healthTask).Inc()
		l.verdicts.AddAfter(healthTask, l.options.workload.ProbeEvery/10)
		in.Outage = "A failed verdict could not be confirmed by reading the workload cluster's Nodes"
	}
	*plan = health.Decide(*in)
	plan.Machines = slices.DeleteFunc(plan.Machines, func(p health.MachinePlan) bool {
		unconfirmed := grave(p) && !slices.Contains(doubted, p.Machine)
		if unconfirmed {
			l.healthChanged()
		}
		return unconfirmed
	})
	return requested, nil
}

// unchanged fails if the object's definition is no longer the cached one.
func unchanged[T object](ctx context.Context, c client.Client, cached, live T) error {
	if err := c.Get(ctx, client.ObjectKeyFromObject(cached), live); err != nil {
		return err
	}
	if trim(live); !sameDefinition(cached, live) {
		return errStale
	}
	return nil
}
