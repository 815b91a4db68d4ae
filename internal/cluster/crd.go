package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/mirror"
)

// CRD is the state of a kind's CustomResourceDefinition.
type CRD struct {
	decide.CRD
	UID        types.UID
	Generation int64
	// HasStatus is false for NFD's own CRD of NodeFeatureRules.
	HasStatus bool
}

type wireCRD struct {
	mirror.Meta `json:"metadata"`
	Spec        struct {
		Versions []wireVersion `json:"versions"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

type wireVersion struct {
	Name         string `json:"name"`
	Served       bool   `json:"served"`
	Subresources struct {
		Status *struct{} `json:"status"`
	} `json:"subresources"`
}

func crdResource() mirror.Resource {
	return mirror.Resource{GroupVersionResource: schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}}
}

// absent words a CRD that is being deleted like one that has gone, so that held Nodes need no second write.
func (k Kind) absent() CRD {
	return CRD{CRD: decide.CRD{Missing: fmt.Sprintf("the %s CRD is missing or being deleted", k)}}
}

func (k Kind) crd(w *wireCRD) CRD {
	version := slices.IndexFunc(w.Spec.Versions, func(v wireVersion) bool { return v.Served && v.Name == k.Resource().Version })
	established := slices.ContainsFunc(w.Status.Conditions, func(c metav1.Condition) bool { return c.Type == "Established" && c.Status == metav1.ConditionTrue })
	if w.DeletionTimestamp != nil || !established || version < 0 {
		return k.absent()
	}
	return CRD{decide.CRD{Created: time.Unix(w.CreationTimestamp.Unix(), 0)}, w.UID, w.Generation, w.Spec.Versions[version].Subresources.Status != nil}
}

// ReadCRD reads a kind's CRD as it is now.
func (c Clients) ReadCRD(ctx context.Context, k Kind) (CRD, error) {
	w, err := mirror.Get[wireCRD](ctx, c.Raw, crdResource(), k.CRDName())
	if apierrors.IsNotFound(err) {
		return k.absent(), nil
	} else if err == nil {
		return k.crd(w), nil
	}
	if err := c.Excuse(err, NoCRDs); err != nil {
		return CRD{}, fmt.Errorf("reading the %s CRD: %w", k, err)
	}
	return c.discoverCRD(ctx, k)
}

// discoverCRD tells what it can of a CRD from discovery, which every user may read.
func (c Clients) discoverCRD(ctx context.Context, k Kind) (CRD, error) {
	group := k.Resource()
	plural := group.Resource
	group.Resource = ""
	list, err := mirror.Get[metav1.APIResourceList](ctx, c.Raw, group, "")
	if err != nil && !apierrors.IsNotFound(err) {
		return CRD{}, fmt.Errorf("discovering %s: %w", k, err)
	}
	serves := func(name string) bool {
		return err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == name })
	}
	if !serves(plural) {
		return k.absent(), nil
	}
	return CRD{HasStatus: serves(plural + "/status")}, nil
}

// CRD returns the state of a kind's CRD.
func (s *Store) CRD(k Kind) CRD {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.crds[k]
}

func (s *Store) setCRD(k Kind, crd CRD) {
	s.update(false, func(tell func(Change)) {
		if s.crds[k] != crd {
			s.crds[k] = crd
			tell(Change{Topic: CRDsChanged})
		}
	})
}

// CRDMirror keeps the state of a kind's CRD in the store.
func (s *Store) CRDMirror(c Clients, k Kind) *mirror.Mirror[CRD] {
	gone := k.absent()
	return mirror.New(mirror.JSON(c.Raw, crdResource().Named(k.CRDName()), k.crd), mirror.Sink[CRD]{
		Put:     func(crd CRD) { s.setCRD(k, crd) },
		Remove:  func(CRD) { s.setCRD(k, gone) },
		Replace: func(all []CRD) { s.setCRD(k, append(all, gone)[0]) },
	})
}

// FollowCRD calls follow for the current state of a kind's CRD, and again each time that it goes or is created.
// It ends each call's context, and waits for it, before the next. It returns when ctx ends.
func (s *Store) FollowCRD(ctx context.Context, k Kind, follow func(context.Context, CRD)) {
	changed := s.Signal(CRDsChanged)
	for ctx.Err() == nil {
		crd := s.CRD(k)
		during, cancel := context.WithCancel(ctx)
		done := make(chan struct{})
		go func() {
			defer close(done)
			follow(during, crd)
		}()
		for ctx.Err() == nil && s.CRD(k).UID == crd.UID {
			select {
			case <-ctx.Done():
			case <-changed:
			}
		}
		cancel()
		<-done
	}
}
