package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/controller/gc"
	"earmark.dev/earmark/internal/operator/status"
	"earmark.dev/earmark/internal/operator/workload"
)

// step takes something away. It returns what it is waiting for, or the zero Cause once it is done.
type step func(context.Context, *discovery) (status.Cause, error)

// stop deletes a workload of the object's, and waits for its pods.
func (r *reconciler) stop(ctx context.Context, o *discovery, kind, name string, its func(pod) bool) (status.Cause, error) {
	live := r.children[kind].get(name)
	if live != nil && !live.belongsTo(o) {
		return status.Cause{}, nil
	}
	if live != nil && !gc.Abandoned(live.DeletionTimestamp) ||
		slices.ContainsFunc(r.pods.all(), func(p pod) bool { return its(p) && !gc.Abandoned(p.deleted) }) {
		return status.Cause{Reason: status.Stopping, Message: fmt.Sprintf("waiting for the pods of the %s %s to stop", kind, name)}, r.remove(ctx, o, kind, name)
	}
	return status.Cause{}, nil
}

func (r *reconciler) stopComponent(kind, component string) step {
	return func(ctx context.Context, o *discovery) (status.Cause, error) {
		return r.stop(ctx, o, kind, r.install.ObjectName(component), func(p pod) bool { return p.component == component })
	}
}

// retireNFD removes what NFD's operator made for this object. Its master stops first: it would take the labels off
// when its workers go, and would misread what Earmark's agents write.
func (r *reconciler) retireNFD(ctx context.Context, o *discovery) (status.Cause, error) {
	const master = "nfd-master"
	if waiting, err := r.stop(ctx, o, deployment, master, func(p pod) bool { return p.app == master }); err != nil || waiting != (status.Cause{}) {
		return waiting, err
	}
	return status.Cause{}, errors.Join(
		r.remove(ctx, o, deployment, "nfd-gc"), r.remove(ctx, o, daemonSet, "nfd-worker"),
		r.remove(ctx, o, daemonSet, "nfd-topology-updater"), r.remove(ctx, o, configMap, "nfd-worker"))
}

// removeTopology stops the exporter and then deletes its objects, which schedulers would go on trusting.
func (r *reconciler) removeTopology(ctx context.Context, o *discovery) (status.Cause, error) {
	if waiting, err := r.stopComponent(daemonSet, earmark.ComponentTopology)(ctx, o); err != nil || waiting != (status.Cause{}) {
		return waiting, err
	}
	attempt, cancel := context.WithTimeout(ctx, recheck)
	defer cancel()
	if deleted, err := gc.TryRemoveTopologies(attempt, r.client, o.Namespace); err != nil {
		// A large fleet takes several passes, so that the templates are not kept waiting.
		if errors.Is(err, gc.ErrExportersRunning) || deleted > 0 && attempt.Err() != nil {
			return status.Cause{Reason: status.Stopping, Message: "deleting the topology objects"}, nil
		}
		return status.Cause{}, err
	}
	return status.Cause{}, r.remove(ctx, o, configMap, r.install.ObjectName(earmark.ComponentTopology))
}

// tearDown takes the next step of a deletion. The writer stops first, so that no Node is changed by what follows.
func (r *reconciler) tearDown(ctx context.Context, o *discovery) (facts status.Facts, err error) {
	// The garbage collector goes first: it would delete the prune Job, or has yet to orphan the workloads.
	if slices.Contains(o.Finalizers, metav1.FinalizerOrphanDependents) || slices.Contains(o.Finalizers, metav1.FinalizerDeleteDependents) {
		return facts, nil
	}
	if writer := r.children[deployment].get(r.install.ObjectName(earmark.ComponentController)); writer != nil && !writer.belongsTo(o) {
		return facts, r.release(ctx, o)
	}
	steps := []step{r.stopComponent(deployment, earmark.ComponentController), r.retireNFD, r.stopComponent(daemonSet, earmark.ComponentAgent), r.removeTopology}
	for _, take := range steps {
		if facts.Waiting, err = take(ctx, o); err != nil || facts.Waiting != (status.Cause{}) {
			return facts, err
		}
	}
	if o.Spec.PrunerOnDelete {
		if facts, done, err := r.prune(ctx, o); !done {
			return facts, err
		}
	}
	return facts, r.release(ctx, o)
}

// prune goes by the Job's final condition, so a pod that fails does no harm if a later one succeeds.
func (r *reconciler) prune(ctx context.Context, o *discovery) (facts status.Facts, done bool, err error) {
	name := r.install.ObjectName(workload.Prune)
	switch live := r.children[job].get(name); {
	case !live.belongsTo(o):
		spec, fault, ok := r.usableSpec(o)
		if !ok {
			return fault, false, nil
		}
		err = r.apply(ctx, o, r.install.PruneJob(spec))
	case meta.IsStatusConditionTrue(live.Status.Conditions, string(batchv1.JobComplete)):
		return facts, true, nil
	case meta.IsStatusConditionTrue(live.Status.Conditions, string(batchv1.JobFailed)):
		facts.Fault = status.Cause{Reason: status.PruneFailed, Message: fmt.Sprintf(
			"the Job %s failed; delete it to try again, or set spec.prunerOnDelete to false to leave the Nodes as they are", name)}
		return facts, false, nil
	}
	facts.Waiting = status.Cause{Reason: status.Pruning, Message: "waiting for the Job " + name}
	return facts, false, err
}

// release lets the object go. Kubernetes collects what it still owns.
func (r *reconciler) release(ctx context.Context, o *discovery) error {
	return r.setFinalizers(ctx, o, slices.DeleteFunc(slices.Clone(o.Finalizers), func(f string) bool { return f == operatorv1.Finalizer }))
}
