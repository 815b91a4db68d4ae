package checkup

import (
	"context"
	"path"
	"reflect"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/controller/node"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/nodewrite"
)

const (
	deployment            = "Deployment"
	reasonCompetingWriter = nodewrite.ReasonCompetingWriter
	reasonWriteFailed     = node.ReasonWriteFailed
)

// Surroundings is what a checkup reads beside the store.
type Surroundings struct {
	CRDs      map[cluster.Kind]CRD
	Workloads []Workload
	Events    []Event
}

// CRD is a kind's definition. Lacks has the fields that this release knows and its schema would drop.
type CRD struct {
	cluster.CRD
	Lacks []string
}

// Workload is a Deployment or a DaemonSet.
type Workload struct {
	Kind, Namespace, Name string
	// Component is set for Earmark's own.
	Component     string
	NFDMaster     bool
	Wanted, Ready int
}

// Event is a warning about a Node.
type Event struct {
	Reason, Node, Message string
	At                    time.Time
}

// Gather reads the surroundings. What the user may not read goes to the clients' Lacking.
func Gather(ctx context.Context, c cluster.Clients) (Surroundings, error) {
	group, ctx := errgroup.WithContext(ctx)
	kinds := cluster.Kinds()
	crds := make([]CRD, len(kinds))
	for i, k := range kinds {
		group.Go(func() (err error) {
			crds[i], err = readCRD(ctx, c, k)
			return err
		})
	}
	var workloads [2][]Workload
	for i, kind := range [][2]string{{deployment, "deployments"}, {"DaemonSet", "daemonsets"}} {
		group.Go(func() (err error) {
			resource := mirror.Resource{GroupVersionResource: appsv1.SchemeGroupVersion.WithResource(kind[1])}
			workloads[i], err = mirror.JSON(c.Raw, resource, func(w *wireWorkload) Workload { return w.shrink(kind[0]) }).List(ctx)
			return c.Excuse(err, "you may not list the workloads of all namespaces, so a stopped controller or a running NFD master goes unnoticed")
		})
	}
	var events [2][]Event
	for i, reason := range []string{reasonCompetingWriter, reasonWriteFailed} {
		group.Go(func() (err error) {
			// Events about Nodes are kept in the default namespace.
			selector := fields.Set{"reason": reason, "involvedObject.kind": "Node"}.AsSelector()
			events[i], err = mirror.Typed("events", cache.NewListWatchFromClient(c.Core.RESTClient(), "events", corev1.NamespaceDefault, selector), func(e *corev1.Event) Event {
				return Event{e.Reason, e.InvolvedObject.Name, e.Message, e.LastTimestamp.Time}
			}).List(ctx)
			return c.Excuse(err, "you may not list Events, so a competing writer goes unnoticed")
		})
	}
	err := group.Wait()
	s := Surroundings{CRDs: map[cluster.Kind]CRD{}, Workloads: slices.Concat(workloads[:]...), Events: slices.Concat(events[:]...)}
	for i, k := range kinds {
		s.CRDs[k] = crds[i]
	}
	return s, err
}

type wireWorkload struct {
	mirror.Meta `json:"metadata"`
	Spec        struct {
		Replicas int `json:"replicas"`
		Template struct {
			Spec struct {
				Containers []struct {
					Command []string `json:"command"`
				} `json:"containers"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		ReadyReplicas int `json:"readyReplicas"`
		Desired       int `json:"desiredNumberScheduled"`
		NumberReady   int `json:"numberReady"`
	} `json:"status"`
}

// shrink knows NFD's master by its command, as charts that embed NFD give it names and labels of their own.
func (w *wireWorkload) shrink(kind string) Workload {
	small := Workload{
		Kind: kind, Namespace: w.Namespace, Name: w.Name, Component: w.Labels[earmark.ComponentLabel],
		Wanted: w.Spec.Replicas + w.Status.Desired, Ready: w.Status.ReadyReplicas + w.Status.NumberReady,
	}
	for _, container := range w.Spec.Template.Spec.Containers {
		small.NFDMaster = small.NFDMaster || small.Component == "" && len(container.Command) > 0 && path.Base(container.Command[0]) == "nfd-master"
	}
	return small
}

func readCRD(ctx context.Context, c cluster.Clients, k cluster.Kind) (CRD, error) {
	known := map[cluster.Kind]reflect.Type{
		cluster.NodeFeature: reflect.TypeFor[nfdv1.NodeFeature](), cluster.FeatureSet: reflect.TypeFor[earmark.FeatureSet](),
		cluster.NodeFeatureRule: reflect.TypeFor[nfdv1.NodeFeatureRule](), cluster.NodeRule: reflect.TypeFor[earmark.NodeRule](),
		cluster.NodeFeatureGroup: reflect.TypeFor[nfdv1.NodeFeatureGroup](),
	}[k]
	state, err := c.ReadCRD(ctx, k)
	crd := CRD{CRD: state}
	if err != nil || crd.Missing != "" || known == nil {
		return crd, err
	}
	resource := mirror.Resource{GroupVersionResource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")}
	whole, err := mirror.Get[apiextensionsv1.CustomResourceDefinition](ctx, c.Raw, resource, k.CRDName())
	if err != nil {
		return crd, c.Excuse(err, cluster.NoCRDs)
	}
	for _, v := range whole.Spec.Versions {
		if v.Name == k.Resource().Version && v.Schema != nil {
			crd.Lacks = lacks(v.Schema.OpenAPIV3Schema, known, "")
		}
	}
	return crd, nil
}
