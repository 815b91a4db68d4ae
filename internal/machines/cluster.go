package machines

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/presence"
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

// settleTime is long enough for every sync that began under an earlier policy to have ended.
const settleTime = 2 * passTimeout

// link is a connection, or the reason that there is none.
type link struct {
	state      capi.Notice
	connection *workload.Connection
	kubeconfig []byte
	close      context.CancelFunc
}

// connection returns the connection if its Nodes can be believed, and its state.
func (l *loop) connection() (*workload.Connection, capi.Notice) {
	k := l.link.Load()
	if k.connection == nil {
		return nil, k.state
	}
	state := k.connection.State()
	if state.Reason != workload.Connected {
		return nil, state
	}
	return k.connection, state
}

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

// connect opens, replaces or closes the connection.
func (l *loop) connect(cluster *clusterv1.Cluster) {
	old, next := l.link.Load(), &link{}
	secretName := l.key.Name + kubeconfigSuffix
	switch secret := l.secrets.Get(l.key.Namespace, secretName); {
	case cluster == nil:
		next.state = capi.Noticef("ClusterNotFound", "There is no Cluster %s", l.key.Name)
	case !ptr.Deref(cluster.Status.Initialization.InfrastructureProvisioned, true) ||
		!capi.Reached(cluster, clusterv1.ClusterControlPlaneInitializedCondition, false):
		next.state = capi.Noticef("WaitingForControlPlane", "The Cluster's infrastructure or control plane is not up yet")
	case secret == nil:
		next.state = capi.Noticef("SecretNotFound", "There is no Secret %s with the label %s", secretName, clusterv1.ClusterNameLabel)
	case old.connection != nil && bytes.Equal(old.kubeconfig, secret.Data[workload.SecretKey]):
		return
	default:
		next.kubeconfig = secret.Data[workload.SecretKey]
		config, err := workload.ParseKubeconfig(next.kubeconfig)
		if err == nil {
			next.connection, err = workload.New(config, l.options.workload, l.nodeChanged, l.everythingChanged)
		}
		if err != nil {
			next.state = capi.Noticef("InvalidKubeconfig", "Secret %s, key %s: %v", secretName, workload.SecretKey, err)
		}
	}
	if old.connection == nil && next.connection == nil && old.state == next.state {
		return
	}
	if old.connection != nil {
		old.close()
	}
	if next.connection != nil {
		next.close = l.spawn(next.connection.Run)
	}
	l.link.Store(next)
	l.everythingChanged()
}

// cachedPolicy is a policy and what it was compiled from.
type cachedPolicy struct {
	*syncpolicy.Policy
	mode        presence.Mode
	annotations [3]string
	since       time.Time
}

func (l *loop) policyOf(cluster *clusterv1.Cluster, mode presence.Mode) *cachedPolicy {
	a := cluster.Annotations
	annotations := [...]string{a[v1alpha1.SyncLabelsAnnotation], a[v1alpha1.SyncAnnotationsAnnotation], a[v1alpha1.SyncHistoryAnnotation]}
	p := l.policy.Load()
	if p == nil || p.annotations != annotations || !p.mode.Equal(mode) {
		settings := l.options.sync
		settings.Beside, settings.Theirs = mode.Beside(), syncpolicy.FromArgs(mode.Args)
		p = &cachedPolicy{syncpolicy.New(settings, cluster), mode, annotations, time.Now()}
		l.policy.Store(p)
	}
	return p
}

func (l *loop) recordHistory(ctx context.Context, cluster *clusterv1.Cluster, policy *cachedPolicy, connection *workload.Connection) (*clusterv1.Cluster, error) {
	var nodes iter.Seq[*corev1.Node]
	switch wait := settleTime - time.Since(policy.since); {
	case !policy.HasFormer() || connection == nil:
	case wait > 0:
		l.chores.AddAfter(tendTask, wait)
	default:
		nodes = func(yield func(*corev1.Node) bool) {
			for _, node := range connection.Nodes.All() {
				if !yield(node.Expand()) {
					return
				}
			}
		}
	}
	updated := cluster.DeepCopy()
	if history := policy.History(nodes); history != "" {
		metav1.SetMetaDataAnnotation(&updated.ObjectMeta, v1alpha1.SyncHistoryAnnotation, history)
	} else {
		delete(updated.Annotations, v1alpha1.SyncHistoryAnnotation)
	}
	return patch(ctx, l.controller, l.clusters, definition, cluster, updated)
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
