package gc

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
)

// ErrExportersRunning means that topology objects would be written again if they were deleted now.
var ErrExportersRunning = errors.New("topology exporters are still running")

// Abandoned reports whether something with this deletion time, or nil, is no longer worth waiting for.
// The pod of a dead node terminates for ever.
func Abandoned(deleted *metav1.Time) bool {
	return deleted != nil && time.Since(deleted.Time) >= time.Minute
}

// RemoveTopologies waits until a namespace has no exporter pod, then deletes the topology objects that its pods kept.
// It retries until ctx ends, unless it is refused, and returns how many it deleted. The client is one from mirror.NewClient.
func RemoveTopologies(ctx context.Context, client rest.Interface, namespace string) (int, error) {
	var total int
	var last error
	for {
		deleted, err := TryRemoveTopologies(ctx, client, namespace)
		total += deleted
		if err == nil || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return total, err
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return total, fmt.Errorf("gave up: %w", last)
		case <-time.After(time.Second):
		}
	}
}

// TryRemoveTopologies is one attempt of RemoveTopologies, for callers that requeue: it gives ErrExportersRunning rather than wait.
func TryRemoveTopologies(ctx context.Context, client rest.Interface, namespace string) (int, error) {
	api := api{client}
	running := 0
	exporters := core("pods").In(namespace)
	exporters.LabelSelector = earmark.ComponentLabel + "=" + earmark.ComponentTopology
	err := api.each(ctx, exporters, func(p *mirror.Metadata) {
		if !Abandoned(p.DeletionTimestamp) {
			running++
		}
	})
	if err != nil {
		return 0, err
	}
	if running > 0 {
		return 0, fmt.Errorf("%w: %d in namespace %s", ErrExportersRunning, running, namespace)
	}

	var ours []object
	err = api.each(ctx, cluster.NodeResourceTopology.Metadata(), func(m *mirror.Metadata) {
		if t := topologyOf(m); t.pod.Namespace == namespace {
			ours = append(ours, t.object)
		}
	})
	if apierrors.IsNotFound(err) {
		return 0, nil // Without the CRD there is nothing to delete.
	} else if err != nil {
		return 0, err
	}
	deleted := 0
	var errs []error
	for _, o := range ours {
		switch err := api.delete(ctx, o); {
		case err == nil:
			deleted++
			klog.InfoS("Deleted", "object", o, "reason", "its exporter was removed")
		case apierrors.IsForbidden(err) || ctx.Err() != nil:
			return deleted, err
		case !apierrors.IsNotFound(err):
			errs = append(errs, err)
		}
	}
	return deleted, errors.Join(errs...)
}
