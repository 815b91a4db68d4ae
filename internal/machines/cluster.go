package machines

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/syncpolicy"
	"earmark.dev/earmark/internal/machines/workload"
)

// Earmark's conditions. The last two exist only while there is something to say.
const (
	// ModeCondition on a Cluster has the mode as its reason.
	ModeCondition = "EarmarkMode"
	// ConnectedCondition on a Cluster says whether its Nodes can be read.
	ConnectedCondition = "EarmarkConnected"
	// SyncedCondition on a Cluster or a Machine says what is wrong with the sync.
	SyncedCondition = "EarmarkSynced"
	// TopologyCondition on a Cluster says what is wrong with its topology's checks.
	TopologyCondition = "EarmarkTopologyChecks"
)

// tend keeps the Cluster's connection, its history of patterns, and Earmark's conditions on it.
func (l *loop) tend(ctx context.Context) error {
	cluster := l.cluster()
	l.connect(cluster)
	if cluster == nil {
		l.metrics.connected.DeleteLabelValues(l.key.Namespace, l.key.Name)
		l.retire(l)
		return nil
	}
	connection, state := l.connection()
	connected, gauge := metav1.ConditionFalse, 0.0
	if connection != nil {
		connected, gauge = metav1.ConditionTrue, 1
	}
	l.metrics.connected.WithLabelValues(l.key.Namespace, l.key.Name).Set(gauge)
	if ptr.Deref(cluster.Spec.Paused, false) {
		return nil
	}

	mode, now := l.detector.Mode(), time.Now()
	policy := l.policyOf(cluster, mode)
	problems := slices.Clone(policy.Problems)
	cluster, historyErr := l.recordHistory(ctx, cluster, policy, connection)
	if historyErr != nil {
		if passing(historyErr) {
			return historyErr
		}
		problems = append(problems, capi.Noticef("HistoryNotRecorded", "New patterns, and with them the sync, wait for this to succeed: %v", historyErr))
	}
	if err := capi.CheckAnnotations(cluster.Annotations); err != nil {
		problems = append(problems, capi.Noticef("UnknownAnnotation", "%v", err))
	}
	if connection != nil {
		problems = append(problems, l.stuckNodes(connection, now)...)
	}

	updated := cluster.DeepCopy()
	capi.Set(updated, ModeCondition, metav1.ConditionTrue, mode.Notice, now)
	if state.Reason != workload.Connecting {
		capi.Set(updated, ConnectedCondition, connected, state, now)
		capi.SetProblems(updated, SyncedCondition, problems, now)
	}
	capi.SetProblems(updated, TopologyCondition, l.topologyProblems, now)
	_, err := patch(ctx, l.controller, l.clusters, status, cluster, updated)
	return errors.Join(historyErr, err)
}

// stuckNodes finds the Nodes that wait for a sync that cannot come.
func (l *loop) stuckNodes(connection *workload.Connection, now time.Time) []capi.Notice {
	var stuck []string
	for _, node := range connection.Nodes.All() {
		if !syncpolicy.AwaitsSync(node.Taints) || node.ProviderID != "" && len(l.machines.Group(providerGroup(l.key, node.ProviderID))) > 0 {
			continue
		}
		if wait := node.CreationTimestamp.Add(l.options.stuckAfter).Sub(now); wait > 0 {
			l.chores.AddAfter(tendTask, wait)
		} else {
			stuck = append(stuck, node.Name)
		}
	}
	if len(stuck) == 0 {
		return nil
	}
	slices.Sort(stuck)
	return []capi.Notice{capi.Noticef("NodesStuck", "These Nodes keep their start-up taint, as no Machine has their spec.providerID: %s. "+
		"If a cloud controller sets that field, it must tolerate the taint", strings.Join(capi.Some(stuck), ", "))}
}
