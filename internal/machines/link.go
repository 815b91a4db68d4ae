package machines

import (
	"bytes"
	"context"

	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/workload"
)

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
