package machines

import (
	"context"
	"iter"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines/presence"
	"earmark.dev/earmark/internal/machines/syncpolicy"
	"earmark.dev/earmark/internal/machines/workload"
)

// settleTime is long enough for every sync that began under an earlier policy to have ended.
const settleTime = 2 * passTimeout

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
