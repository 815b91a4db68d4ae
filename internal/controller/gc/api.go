package gc

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/rest"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/topology/owner"
)

const requestTimeout = 2 * time.Minute

func core(plural string) mirror.Resource {
	return mirror.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource(plural), MetadataOnly: true}
}

// api makes the live requests. It reads only metadata.
type api struct{ client rest.Interface }

// each visits a list as it arrives. After an error, what it has visited is only a part.
func (a api) each(ctx context.Context, r mirror.Resource, visit func(*mirror.Metadata)) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := mirror.JSON(a.client, r, func(m *mirror.Metadata) struct{} {
		visit(m)
		return struct{}{}
	}).List(ctx)
	return err
}

// ownerExists looks for the pod or Node whose absence made g garbage.
func (a api) ownerExists(ctx context.Context, g garbage) (bool, error) {
	if g.pod != (owner.Pod{}) {
		pods, found := core("pods").In(g.pod.Namespace), false
		pods.FieldSelector = "spec.nodeName=" + g.node
		err := a.each(ctx, pods, func(m *mirror.Metadata) { found = found || m.UID == g.pod.UID })
		return found, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := mirror.Get[mirror.Metadata](ctx, a.client, core("nodes"), g.node)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// references reads, in one list, what the NodeFeatures in these namespaces refer to.
func (a api) references(ctx context.Context, namespaces sets.Set[string]) (references, error) {
	from := cluster.NodeFeature.Metadata()
	if len(namespaces) == 1 {
		from = from.In(namespaces.UnsortedList()[0])
	}
	refs := references{}
	err := a.each(ctx, from, func(m *mirror.Metadata) {
		o := report.Object{Namespace: m.Namespace, Name: m.Name}
		o.Annotate(m.Labels, m.Annotations)
		refs.add(&o)
	})
	return refs, err
}

// delete fails with a conflict if the object has been changed or replaced.
func (a api) delete(ctx context.Context, o object) error {
	body, err := json.Marshal(metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &o.uid, ResourceVersion: &o.version}})
	if err != nil {
		return err
	}
	err = a.client.Delete().AbsPath(o.kind.Resource().In(o.namespace).Path(o.name)).Body(body).Timeout(requestTimeout).Do(ctx).Error()
	if err != nil {
		return fmt.Errorf("deleting %s: %w", o, err)
	}
	return nil
}
