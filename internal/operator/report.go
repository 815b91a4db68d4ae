package operator

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	"earmark.dev/earmark/internal/operator/status"
	"earmark.dev/earmark/internal/operator/workload"
)

// reported is the status that was last sent for an object, and the version that this gave.
type reported struct {
	status  operatorv1.Status
	version string
}

// report writes the status if it has changed.
func (r *reconciler) report(ctx context.Context, o *discovery, facts status.Facts) error {
	next := *o
	next.Status = status.Next(o, facts, metav1.Now().Rfc3339Copy())
	// NFD's CRD drops all but the conditions, so what is stored may never equal what is sent.
	last := r.reported[o.Name]
	if equality.Semantic.DeepEqual(next.Status, o.Status) || last.version == o.ResourceVersion && equality.Semantic.DeepEqual(next.Status, last.status) {
		return nil
	}
	next.APIVersion, next.Kind = operatorv1.GroupVersion().String(), operatorv1.Kind
	left, err := send(ctx, r.client.Put().AbsPath(discoveries(o.Namespace).Path(o.Name, "status")).Param("fieldManager", workload.Manager), &next)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	r.reported[o.Name] = reported{next.Status, left.ResourceVersion}
	return r.objects.await(ctx, left.ResourceVersion)
}
