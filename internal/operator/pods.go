package operator

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"earmark.dev/earmark/internal/mirror"
)

const podWritesInFlight = 16

// tolerateOnPods adds what is missing to the running pods, so that a taint need not wait for a rollout to reach its node.
func (r *reconciler) tolerateOnPods(ctx context.Context) (again bool, err error) {
	needs := r.needs.Load()
	if needs == nil {
		return false, nil
	}
	var writes errgroup.Group
	writes.SetLimit(podWritesInFlight)
	var mu sync.Mutex
	var newest string
	completed := needs.ForPods()
	for _, p := range r.pods.all() {
		if p.deleted != nil || !slices.Contains(components(), p.component) {
			continue
		}
		if tolerations := completed(p.tolerations); tolerations != nil {
			writes.Go(func() error {
				version, err := r.setTolerations(ctx, p, tolerations)
				mu.Lock()
				defer mu.Unlock()
				if version != "" {
					newest = later(newest, version)
				}
				return err
			})
		}
	}
	if err := writes.Wait(); err != nil || newest == "" {
		return false, err
	}
	return false, r.pods.await(ctx, newest)
}

// setTolerations needs no lock: the API server refuses a list that leaves out one that the pod has.
func (r *reconciler) setTolerations(ctx context.Context, p pod, tolerations []corev1.Toleration) (version string, err error) {
	var patch struct {
		Metadata struct {
			UID types.UID `json:"uid"`
		} `json:"metadata"`
		Spec struct {
			Tolerations []corev1.Toleration `json:"tolerations"`
		} `json:"spec"`
	}
	patch.Metadata.UID, patch.Spec.Tolerations = p.uid, tolerations
	pods := mirror.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("pods"), Namespace: r.install.Namespace}
	left, err := send(ctx, r.patch(types.MergePatchType, pods.Path(p.name)), patch)
	if apierrors.IsNotFound(err) {
		return "", nil
	} else if err != nil {
		return "", fmt.Errorf("adding tolerations to the pod %s: %w", p.name, err)
	}
	return left.ResourceVersion, nil
}
