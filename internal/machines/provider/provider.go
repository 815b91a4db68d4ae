// Package provider follows the few facts that Earmark needs of infrastructure and control plane objects, whose kinds
// are known only from the references to them.
package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/machines/store"
	"earmark.dev/earmark/internal/mirror"
)

// ErrPending means that a kind is being listed for the first time.
var ErrPending = errors.New("still listing")

// Facts is what is known of one object. One that does not exist has none.
type Facts struct {
	// Interruptible is its status.interruptible.
	Interruptible bool
	// Owned is set if it is part of a managed topology.
	Owned bool
}

type object struct {
	metav1.ObjectMeta
	Facts
}

func (o *object) facts() Facts {
	if o == nil {
		return Facts{}
	}
	return o.Facts
}

// definition is a CRD that meets one of Cluster API's contracts.
type definition struct {
	metav1.ObjectMeta
	kind     schema.GroupKind
	resource schema.GroupVersionResource
}

// followed is a Store and the mirror that fills it.
type followed[T store.Object] struct {
	*store.Store[T]
	mirror *mirror.Mirror[T]
}

func follow[T store.Object](ctx context.Context, source mirror.Source[T], s *store.Store[T]) followed[T] {
	m := mirror.New(source, s.Sink())
	m.Backoff.Cap = 30 * time.Second // A kind that Earmark may not read stays so for long.
	go m.Run(ctx)
	return followed[T]{s, m}
}

func (f followed[T]) err() error {
	err := f.mirror.Err()
	if err != nil && errors.Unwrap(err) == nil {
		return ErrPending
	}
	return err
}

type kind struct {
	followed[*object]
	stop context.CancelFunc
}

// Tracker watches each kind from the first time that it is asked about.
type Tracker struct {
	// contracts has the CRDs of each contract, the newest contract first.
	contracts []followed[*definition]
	start     func(schema.GroupKind, schema.GroupVersionResource) *kind

	mu    sync.Mutex
	kinds map[schema.GroupKind]*kind
}

// Start follows objects in a namespace, or in all, until ctx ends. changed is called when an object's facts change,
// and redefined when a kind comes, goes or changes its version.
func Start(ctx context.Context, client rest.Interface, namespace string,
	changed func(namespace string, ref clusterv1.ContractVersionedObjectReference), redefined func(),
) *Tracker {
	t := &Tracker{kinds: map[schema.GroupKind]*kind{}}
	t.start = func(gk schema.GroupKind, resource schema.GroupVersionResource) *kind {
		ctx, stop := context.WithCancel(ctx)
		source := mirror.JSON(client, mirror.Resource{GroupVersionResource: resource, Namespace: namespace}, shrink)
		return &kind{stop: stop, followed: follow(ctx, source, store.New(nil, func(before, after *object) {
			if o := cmp.Or(before, after); before.facts() != after.facts() {
				changed(o.Namespace, clusterv1.ContractVersionedObjectReference{APIGroup: gk.Group, Kind: gk.Kind, Name: o.Name})
			}
		}))}
	}
	for _, contract := range []string{"v1beta2", "v1beta1"} {
		label := clusterv1.GroupVersion.Group + "/" + contract
		crds := mirror.Resource{GroupVersionResource: apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions"), LabelSelector: label}
		source := mirror.JSON(client, crds, func(crd *crdWire) *definition { return crd.shrink(label) })
		t.contracts = append(t.contracts, follow(ctx, source, store.New(
			func(d *definition) []string { return []string{d.kind.String()} },
			func(before, after *definition) {
				if before == nil || after == nil || before.resource != after.resource {
					t.forget(cmp.Or(before, after).kind)
					redefined()
				}
			})))
	}
	return t
}

// Get returns the facts of the object that a reference names, or says why nobody can tell.
func (t *Tracker) Get(namespace string, ref clusterv1.ContractVersionedObjectReference) (Facts, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, contract := range t.contracts {
		if err := contract.err(); err != nil {
			return Facts{}, err
		}
		for _, d := range contract.Group(ref.GroupKind().String()) {
			if t.kinds[d.kind] == nil {
				t.kinds[d.kind] = t.start(d.kind, d.resource)
			}
			k := t.kinds[d.kind]
			if err := k.err(); err != nil {
				return Facts{}, err
			}
			return k.Get(namespace, ref.Name).facts(), nil
		}
	}
	return Facts{}, nil
}

func (t *Tracker) forget(gk schema.GroupKind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if k := t.kinds[gk]; k != nil {
		k.stop()
		delete(t.kinds, gk)
	}
}

type objectWire struct {
	mirror.Meta `json:"metadata"`
	Status      struct {
		Interruptible json.RawMessage `json:"interruptible"`
	} `json:"status"`
}

func shrink(w *objectWire) *object {
	_, owned := w.Labels[clusterv1.ClusterTopologyOwnedLabel]
	return &object{identity(&w.Meta), Facts{Interruptible: string(w.Status.Interruptible) == "true", Owned: owned}}
}

type crdWire struct {
	mirror.Meta `json:"metadata"`
	Spec        struct {
		Group string                                        `json:"group"`
		Names apiextensionsv1.CustomResourceDefinitionNames `json:"names"`
	} `json:"spec"`
}

// shrink takes the newest of the versions that the contract's label lists.
func (w *crdWire) shrink(label string) *definition {
	newest := slices.MaxFunc(strings.Split(w.Labels[label], "_"), version.CompareKubeAwareVersionStrings)
	return &definition{
		identity(&w.Meta), schema.GroupKind{Group: w.Spec.Group, Kind: w.Spec.Names.Kind},
		schema.GroupVersionResource{Group: w.Spec.Group, Version: newest, Resource: w.Spec.Names.Plural},
	}
}

func identity(m *mirror.Meta) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: m.Namespace, Name: m.Name, UID: m.UID, ResourceVersion: m.ResourceVersion}
}
