package machines

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/provider"
	"earmark.dev/earmark/internal/machines/syncpolicy"
	"earmark.dev/earmark/internal/machines/workload"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/nodewrite"
)

const (
	// recheckEvery is how often something is looked at again that no watch will tell of.
	recheckEvery = 10 * time.Second
	// nodeWriteTimeout frees a worker whose request was lost in an outage, and leaves time for a slow admission webhook.
	nodeWriteTimeout = 15 * time.Second
)

// sync brings one Machine's Node up to date, and then the Machine's status.
func (l *loop) sync(ctx context.Context, name string) error {
	cluster, m := l.cluster(), l.machines.Get(l.key.Namespace, name)
	if cluster == nil || m == nil || m.Spec.ClusterName != cluster.Name || !l.inScope(m) {
		return nil
	}
	policy, pausedBy := l.policyOf(cluster, l.detector.Mode()), capi.PausedBy(cluster, m)
	connection, state := l.connection()
	if pausedBy == "" && (state.Reason == workload.Connecting || !policy.Recorded()) {
		return nil // Either change brings the Machine back.
	}

	var node *workload.Node
	var problems []capi.Notice
	var syncErr error
	active := pausedBy == "" && connection != nil
	if active {
		if node, problems = l.match(m, connection); node != nil {
			problems, syncErr = l.syncNode(ctx, m, node, connection, policy.Policy)
		}
		if passing(syncErr) {
			return syncErr
		}
	}

	updated, now := m.DeepCopy(), time.Now()
	if active {
		capi.SetProblems(updated, SyncedCondition, problems, now)
	}
	if !policy.Beside {
		capi.SetPaused(updated, pausedBy, now)
		if node != nil {
			updated.Status.NodeInfo = &node.Info
			if !m.Status.NodeRef.IsDefined() {
				updated.Status.NodeRef.Name = node.Name
			}
		}
	}
	if err := l.guard(policy.Beside); err != nil {
		return err
	}
	if _, err := patch(ctx, l.controller, l.machines, status, m, updated); err != nil {
		return errors.Join(syncErr, err)
	}
	if updated.Status.NodeRef != m.Status.NodeRef {
		l.events.Event(m, corev1.EventTypeNormal, "SuccessfulSetNodeRef", node.Name)
	}
	if old := capi.Get(m, SyncedCondition); len(problems) > 0 && (old == nil || old.Reason != problems[0].Reason) {
		l.warn(m, problems[0])
	}
	return syncErr
}

// match finds the Machine's Node by provider ID. Where it finds none and reports nothing, the Machine just has to wait.
func (l *loop) match(m *clusterv1.Machine, connection *workload.Connection) (*workload.Node, []capi.Notice) {
	id := m.Spec.ProviderID
	if id == "" {
		return nil, nil
	}
	var problem capi.Notice
	switch twins, nodes := l.machines.Group(providerGroup(l.key, id)), connection.Nodes.Group(id); {
	case len(twins) > 1:
		problem = capi.Noticef("DuplicateProviderID", "Machines %s all have spec.providerID %s, so none is synced", names(twins), id)
	case len(nodes) > 1:
		problem = capi.Noticef("SeveralNodes", "Nodes %s all have spec.providerID %s, so none is synced", names(nodes), id)
	case len(nodes) == 1:
		return nodes[0], nil
	case m.Status.NodeRef.IsDefined() && m.DeletionTimestamp == nil:
		problem = capi.Noticef("NodeNotFound", "No Node has spec.providerID %s any more", id)
	default:
		return nil, nil
	}
	return nil, []capi.Notice{problem}
}

func names[T interface{ GetName() string }](objects []T) string {
	var all []string
	for _, obj := range objects {
		all = append(all, obj.GetName())
	}
	slices.Sort(all)
	return strings.Join(capi.Some(all), ", ")
}

func (l *loop) syncNode(ctx context.Context, m *clusterv1.Machine, compact *workload.Node, connection *workload.Connection, policy *syncpolicy.Policy) ([]capi.Notice, error) {
	var facts syncpolicy.Facts
	if !policy.Beside {
		infrastructure, err := l.providers.Get(m.Namespace, m.Spec.InfrastructureRef)
		if errors.Is(err, provider.ErrPending) {
			return nil, err
		}
		if facts.Interruptible.Yes = infrastructure.Interruptible; err != nil {
			facts.Interruptible.Unknown = err.Error()
			l.syncs.AddAfter(m.Name, recheckEvery)
		}
		facts.Outdated = syncpolicy.Outdated(m,
			func(name string) *clusterv1.MachineSet { return l.sets.Get(m.Namespace, name) },
			func(name string) *clusterv1.MachineDeployment { return l.deployments.Get(m.Namespace, name) })
	}

	node := compact.Expand()
	result := policy.Desired(m, node, facts)
	ctx, cancel := context.WithTimeout(ctx, nodeWriteTimeout)
	defer cancel()
	outcome, err := connection.Writer.Write(ctx, node, result.Desired)
	if err != nil {
		// Only a refusal says the same each time, and an outage shows on the Cluster.
		if workload.Refused(err) {
			result.Problems = append(result.Problems, capi.Noticef("WriteRefused", "%v", err))
		}
		return result.Problems, err
	}
	if outcome.Contest != nil {
		l.warn(m, capi.Noticef(nodewrite.ReasonCompetingWriter, "Node %s: %s", node.Name, outcome.Contest.Message()))
	}
	if !outcome.RetryAt.IsZero() {
		l.syncs.AddAfter(m.Name, time.Until(outcome.RetryAt))
	}
	if outcome.Node == nil {
		return result.Problems, nil
	}
	connection.Wrote(outcome.Node)
	l.metrics.writes.WithLabelValues("Node").Inc()
	if len(result.Ignored) > 0 {
		l.warn(m, capi.Noticef("TrackingIgnored", "Node %s tracked what no sync policy covers, which stays on it untracked: %.500s",
			node.Name, strings.Join(result.Ignored, ", ")))
	}
	if slices.ContainsFunc(outcome.Changes.List, func(c nodeplan.Change) bool {
		return c.Kind == nodeplan.Label && c.Name == clusterv1.InterruptibleLabel && c.Op == nodeplan.Add
	}) {
		l.events.Event(m, corev1.EventTypeNormal, "SuccessfulSetInterruptibleNodeLabel", node.Name)
	}
	return result.Problems, nil
}
