package machines

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/capacity"
	"earmark.dev/earmark/internal/machines/capi"
)

// keepCapacity tells the autoscaler what the Nodes of each MachineDeployment are given.
func (l *loop) keepCapacity(ctx context.Context) error {
	cluster := l.cluster()
	pools := slices.DeleteFunc(l.deployments.Group(l.key.String()), func(md *clusterv1.MachineDeployment) bool {
		return cluster == nil || !capacity.Concerns(md) || !l.inScope(md) || capi.PausedBy(cluster, md) != "" || md.DeletionTimestamp != nil
	})
	if len(pools) == 0 {
		return nil
	}
	members := l.members()
	var errs []error
	refusals := map[string]string{}
	for _, md := range pools {
		annotations, err := capacity.Decide(md, members, time.Now())
		if err != nil {
			if refusals[md.Name] = err.Error(); l.capacityRefusals[md.Name] != err.Error() {
				l.warn(md, capi.Noticef("ScaleFromZeroRefused", "%v", err))
			}
			continue
		}
		updated := *md
		updated.Annotations = annotations
		_, err = patch(ctx, l.controller, l.deployments, definition, md, &updated)
		errs = append(errs, err)
	}
	l.capacityRefusals = refusals
	return errors.Join(errs...)
}

// members lists the Machines that can be learned from, which is none while the cluster cannot be read.
func (l *loop) members() []capacity.Member {
	connection, _ := l.connection()
	if connection == nil {
		return nil
	}
	var members []capacity.Member
	for _, m := range l.machines.Group(l.key.String()) {
		member := capacity.Member{Machine: m, Node: func() *corev1.Node {
			if node, _ := l.match(m, connection); node != nil {
				return node.Expand()
			}
			return nil
		}}
		if owner := metav1.GetControllerOfNoCopy(m); capi.RefersTo(owner, "MachineSet") {
			member.Set = l.sets.Get(m.Namespace, owner.Name)
		}
		members = append(members, member)
	}
	return members
}
