package machines

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/classcheck"
	"earmark.dev/earmark/internal/machines/provider"
)

// keepTopologyChecks creates, updates and deletes the checks that the Cluster's topology defines.
func (l *loop) keepTopologyChecks(ctx context.Context) error {
	cluster, beside := l.cluster(), l.detector.Mode().Beside()
	if cluster == nil || !l.options.topology {
		return nil
	}
	class := cluster.GetClassKey()
	in := classcheck.Input{
		Cluster: cluster, Class: l.classes.Get(class.Namespace, class.Name),
		Deployments: l.deployments.Group(l.key.String()), Checks: l.checks.Group(l.key.Namespace),
	}
	if beside {
		l.setTopologyProblems(classcheck.Hazards(in))
		return nil
	}
	if cluster.Spec.Topology.IsDefined() {
		parent, err := l.providers.Get(cluster.Namespace, cluster.Spec.ControlPlaneRef)
		if errors.Is(err, provider.ErrPending) {
			return err
		}
		if in.ControlPlane.Owned = parent.Owned; err != nil {
			in.ControlPlane.Unknown = err.Error()
			l.chores.AddAfter(topologyTask, recheckEvery)
		}
	}

	plan := classcheck.Decide(in)
	var errs []error
	write := func(reason, done string, check *clusterv1.MachineHealthCheck, do func() error) {
		err := l.guard(beside)
		if err == nil {
			err = do()
		}
		if errs = append(errs, err); err == nil {
			l.events.Eventf(cluster, corev1.EventTypeNormal, reason, "%s MachineHealthCheck %s", done, check.Name)
		} else if !passing(err) {
			plan.Problems = append(plan.Problems, capi.Noticef("WriteFailed", "MachineHealthCheck %s: %v", check.Name, err))
		}
	}
	counted := func(err error) error {
		if err == nil {
			l.metrics.writes.WithLabelValues("MachineHealthCheck").Inc()
		}
		return err
	}
	for _, check := range plan.Delete {
		write("TopologyDelete", "Deleted", check, func() error {
			return counted(l.client.Delete(ctx, check, client.Preconditions{UID: &check.UID, ResourceVersion: &check.ResourceVersion}))
		})
	}
	for _, update := range plan.Update {
		write("TopologyUpdate", "Updated", update.To, func() error {
			_, err := patch(ctx, l.controller, l.checks, definition, update.From, update.To)
			return err
		})
	}
	for _, check := range plan.Create {
		if filter := l.options.watchFilter; filter != "" {
			check.Labels[clusterv1.WatchLabel] = filter
		}
		write("TopologyCreate", "Created", check, func() error { return counted(l.client.Create(ctx, check)) })
	}
	l.setTopologyProblems(plan.Problems)
	return errors.Join(errs...)
}

func (l *loop) setTopologyProblems(problems []capi.Notice) {
	if !slices.Equal(l.topologyProblems, problems) {
		l.topologyProblems = problems
		l.tendNow()
	}
}
