package machines

import (
	"context"
	"fmt"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/store"
)

type object interface {
	store.Object
	client.Object
}

// part is the half of an object that one patch can change.
type part bool

const (
	definition part = false
	status     part = true
)

// patch turns from into to, if they differ and the object has not changed since. It returns the object as it is afterwards.
func patch[T object](ctx context.Context, c *controller, s *store.Store[T], p part, from, to T) (T, error) {
	if equality.Semantic.DeepEqual(from, to) {
		return from, nil
	}
	kind := reflect.TypeFor[T]().Elem().Name()
	change := client.MergeFromWithOptions(from, client.MergeFromWithOptimisticLock{})
	written := to.DeepCopyObject().(T)
	var err error
	if p == status {
		err = c.client.Status().Patch(ctx, written, change)
	} else {
		err = c.client.Patch(ctx, written, change)
	}
	if err != nil {
		return from, fmt.Errorf("patching %s %s: %w", kind, from.GetName(), err)
	}
	c.metrics.writes.WithLabelValues(kind).Inc()
	if from.GetManagedFields() == nil {
		trim(written)
	}
	s.Wrote(written)
	return written, nil
}

func (c *controller) warn(obj runtime.Object, n capi.Notice) {
	c.events.Event(obj, corev1.EventTypeWarning, n.Reason, n.Message)
}
