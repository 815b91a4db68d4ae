package operator

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/operator/workload"
)

const requestTimeout = 30 * time.Second

// takenError is for an object that has the name of one of the operator's, and is someone else's.
type takenError struct{ kind, name string }

func (e takenError) Error() string {
	return fmt.Sprintf("the %s %s belongs to Helm or to another controller; it is replaced once it has been deleted", e.kind, e.name)
}

// send makes a request with a JSON body, and returns the metadata of the answer.
func send[T any](ctx context.Context, request *rest.Request, body T) (*mirror.Meta, error) {
	text, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	result := request.Body(text).Timeout(requestTimeout).Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	text, _ = result.Raw()
	var answer mirror.Metadata
	return &answer.Meta, json.Unmarshal(text, &answer)
}

func (r *reconciler) patch(kind types.PatchType, path string) *rest.Request {
	return r.client.Patch(kind).AbsPath(path).Param("fieldManager", workload.Manager)
}

// applied is what was last sent for an object, and the state in which that left it.
type applied struct {
	sent workload.Object
	left *mirror.Meta
}

// untouched reports whether nothing but an object's status has changed.
func untouched(was, is mirror.Meta) bool {
	if is.Generation != 0 { // A ConfigMap has none.
		was.ResourceVersion = is.ResourceVersion
	}
	return equality.Semantic.DeepEqual(was, is)
}

// apply sets the fields that want has and leaves the rest to others. It makes no request if neither side has changed.
func (r *reconciler) apply(ctx context.Context, owner *discovery, want workload.Object) error {
	// The finalizer orders the deletion, so no dependant needs to block it.
	want.SetOwnerReferences([]metav1.OwnerReference{{
		APIVersion: operatorv1.GroupVersion().String(), Kind: operatorv1.Kind, Name: owner.Name, UID: owner.UID, Controller: new(true),
	}})
	kind, name := want.GetObjectKind().GroupVersionKind().Kind, want.GetName()
	kin := r.children[kind]
	path := kin.resource.Path(name)
	if live := kin.get(name); live != nil {
		if !live.belongsTo(owner) && (live.controller() != "" || live.Labels[workload.ManagedByLabel] == "Helm") {
			return takenError{kind, name}
		}
		last, known := r.applied[path]
		if live.DeletionTimestamp != nil || known && untouched(*last.left, live.Meta) && equality.Semantic.DeepEqual(last.sent, want) {
			return nil
		}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(want)
	if err != nil {
		return err
	}
	delete(fields, "status")
	left, err := send(ctx, r.patch(types.ApplyPatchType, path).Param("force", "true"), fields)
	if err != nil {
		return fmt.Errorf("applying the %s %s: %w", kind, name, err)
	}
	klog.FromContext(ctx).V(1).Info("Applied", "kind", kind, "name", name, "generation", left.Generation)
	r.applied[path] = applied{want, left}
	return kin.await(ctx, left.ResourceVersion)
}

// remove deletes an object if it is the owner's. A Deployment stays, marked as deleted, while its ReplicaSets could start a pod.
// A DaemonSet goes at once, or a single dead node would keep it for ever.
func (r *reconciler) remove(ctx context.Context, owner *discovery, kind, name string) error {
	kin := r.children[kind]
	live := kin.get(name)
	if !live.belongsTo(owner) || live.DeletionTimestamp != nil {
		return nil
	}
	options := metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &live.UID}}
	if kind == deployment {
		options.PropagationPolicy = new(metav1.DeletePropagationForeground)
	}
	if _, err := send(ctx, r.client.Delete().AbsPath(kin.resource.Path(name)), options); err != nil && !apierrors.IsNotFound(err) {
		return fmt.Errorf("deleting the %s %s: %w", kind, name, err)
	}
	klog.FromContext(ctx).Info("Deleted", "kind", kind, "name", name)
	return nil
}

// setFinalizers does nothing if the object has changed, as that brings another pass.
func (r *reconciler) setFinalizers(ctx context.Context, o *discovery, finalizers []string) error {
	type metadata struct {
		ResourceVersion string   `json:"resourceVersion"`
		Finalizers      []string `json:"finalizers"`
	}
	_, err := send(ctx, r.patch(types.MergePatchType, discoveries(o.Namespace).Path(o.Name)), map[string]metadata{"metadata": {o.ResourceVersion, finalizers}})
	if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
		return fmt.Errorf("setting the finalizers: %w", err)
	}
	return nil
}
