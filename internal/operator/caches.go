package operator

import (
	"context"
	"errors"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	operatorv1 "earmark.dev/earmark/api/operator/v1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/operator/toleration"
	"earmark.dev/earmark/internal/wake"
)

type discovery = operatorv1.NodeFeatureDiscovery

func discoveries(namespace string) mirror.Resource {
	return mirror.Resource{GroupVersionResource: operatorv1.GroupVersion().WithResource("nodefeaturediscoveries"), Namespace: namespace}
}

// The kinds that a NodeFeatureDiscovery owns.
const (
	daemonSet  = "DaemonSet"
	deployment = "Deployment"
	job        = "Job"
	configMap  = "ConfigMap"
	budget     = "PodDisruptionBudget"
)

// child is an object of any of those kinds.
type child struct {
	mirror.Meta `json:"metadata"`
	Spec        struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration     int64              `json:"observedGeneration"`
		DesiredNumberScheduled int32              `json:"desiredNumberScheduled"`
		UpdatedNumberScheduled int32              `json:"updatedNumberScheduled"`
		NumberReady            int32              `json:"numberReady"`
		Replicas               int32              `json:"replicas"`
		UpdatedReplicas        int32              `json:"updatedReplicas"`
		AvailableReplicas      int32              `json:"availableReplicas"`
		Conditions             []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// controller is the UID of the object's controller, or empty.
func (c *child) controller() types.UID {
	if owner := metav1.GetControllerOfNoCopy(&metav1.ObjectMeta{OwnerReferences: c.OwnerReferences}); owner != nil {
		return owner.UID
	}
	return ""
}

func (c *child) belongsTo(o *discovery) bool { return c != nil && c.controller() == o.UID }

// children are the objects of one kind in the namespace, whoever owns them.
type children struct {
	*table[*child]
	resource mirror.Resource
}

// pod is one that has not ended.
type pod struct {
	name, component string
	uid             types.UID
	// app is the label by which NFD's operator tells its pods apart.
	app string
	// deleted is when its grace period ends, or nil.
	deleted     *metav1.Time
	tolerations toleration.List
}

func shrinkPod(p *corev1.Pod) row[pod] {
	if p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed {
		return rowOf(p, pod{})
	}
	return rowOf(p, pod{
		name: p.Name, component: p.Labels[earmark.ComponentLabel], uid: p.UID, app: p.Labels["app"],
		deleted: p.DeletionTimestamp, tolerations: toleration.Pack(p.Spec.Tolerations),
	})
}

// watcher is a mirror of any kind.
type watcher interface {
	Run(context.Context)
	Synced() <-chan struct{}
	Err() error
}

// caches hold all that the operator decides from, so that a pass with nothing to do makes no request.
type caches struct {
	objects  *table[*discovery]
	children map[string]children
	pods     *table[pod]
	nodes    *table[[]toleration.NodeTaint]
	rules    *rules

	changed, podsChanged wake.Signal
	watchers             []watcher
}

func newCaches(clients cluster.Clients, namespace string) *caches {
	c := &caches{children: map[string]children{}, changed: wake.NewSignal(), podsChanged: wake.NewSignal()}
	c.objects = newTable(mirror.JSON(clients.Raw, discoveries(namespace), func(o *discovery) row[*discovery] { return rowOf(o, o) }), c.changed.Raise)
	core := func(plural, namespace string) *cache.ListWatch {
		return cache.NewListWatchFromClient(clients.Core.RESTClient(), plural, namespace, fields.Everything())
	}
	c.pods = newTable(mirror.Typed("pods", core("pods", namespace), shrinkPod), func() { c.changed.Raise(); c.podsChanged.Raise() })
	c.nodes = newTable(mirror.Typed("nodes", core("nodes", ""), func(n *corev1.Node) row[[]toleration.NodeTaint] {
		return rowOf(n, toleration.OnNode(n))
	}), c.changed.Raise)
	c.rules = &rules{clients: clients, changed: c.changed}
	c.watchers = []watcher{c.objects, c.pods, c.nodes}
	for kind, gvr := range map[string]schema.GroupVersionResource{
		daemonSet:  appsv1.SchemeGroupVersion.WithResource("daemonsets"),
		deployment: appsv1.SchemeGroupVersion.WithResource("deployments"),
		job:        batchv1.SchemeGroupVersion.WithResource("jobs"),
		configMap:  corev1.SchemeGroupVersion.WithResource("configmaps"),
		budget:     policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"),
	} {
		resource := mirror.Resource{GroupVersionResource: gvr, Namespace: namespace, MetadataOnly: kind == configMap || kind == budget}
		t := newTable(mirror.JSON(clients.Raw, resource, func(o *child) row[*child] { return rowOf(o, o) }), c.changed.Raise)
		c.children[kind], c.watchers = children{t, resource}, append(c.watchers, t)
	}
	return c
}

// start fills the caches, and keeps them current until ctx ends. It returns false if that comes first.
func (c *caches) start(ctx context.Context, running *sync.WaitGroup) bool {
	for _, w := range c.watchers {
		running.Go(func() { w.Run(ctx) })
	}
	c.rules.watch(ctx, running)
	for _, w := range c.watchers {
		select {
		case <-w.Synced():
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// err says why the caches may be out of date.
func (c *caches) err() error {
	var errs []error
	for _, w := range c.watchers {
		errs = append(errs, w.Err())
	}
	return errors.Join(errs...)
}
