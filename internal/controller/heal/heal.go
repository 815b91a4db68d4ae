// Package heal gets agents to send again what the controller cannot use: a FeatureSet that is missing or wrong,
// or a NodeFeature that belongs to an earlier Node of the same name.
package heal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/report"
)

const (
	// gather lets one watch catch up with another, and many changes share one look.
	gather = 200 * time.Millisecond
	// One agent is enough to bring a set back, so a few are asked, and more only if those do not answer.
	firstAsked, mostAsked = 3, 200
	longestPause          = 30 * time.Second
)

// Healer watches over a store that is whole.
type Healer struct {
	store  *cluster.Store
	client rest.Interface
	// rounds has the history of each set that is missing.
	rounds map[types.NamespacedName]round
}

type round struct {
	count int
	next  time.Time
}

// New returns a Healer.
func New(store *cluster.Store, client rest.Interface) *Healer {
	return &Healer{store, client, map[types.NamespacedName]round{}}
}

// Run heals until ctx ends.
func (h *Healer) Run(ctx context.Context) {
	changed := h.store.Signal(cluster.SetsChanged, cluster.FeaturesChanged, cluster.NodeChanged, cluster.CRDsChanged)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(gather):
		}
		var again <-chan time.Time
		err := errors.Join(h.deleteWrongSets(ctx), h.askForSets(ctx), h.askAfterNewNodes(ctx))
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Cannot heal yet; will try again")
		}
		if err != nil || len(h.rounds) > 0 {
			again = time.After(time.Second)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-again:
		}
	}
}

func (h *Healer) deleteWrongSets(ctx context.Context) error {
	for _, set := range h.store.FeatureSets() {
		if set.Fault == nil || set.Deleting {
			continue
		}
		body, err := json.Marshal(metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &set.UID}})
		if err != nil {
			return err
		}
		err = h.client.Delete().AbsPath(cluster.FeatureSet.Resource().In(set.Namespace).Path(set.Name)).Body(body).Do(ctx).Error()
		if err == nil {
			klog.FromContext(ctx).Info("Deleted a wrong FeatureSet", "set", set.NamespacedName, "reason", set.Fault)
		} else if !overtaken(err) {
			return fmt.Errorf("deleting FeatureSet %s: %w", set.NamespacedName, err)
		}
	}
	return nil
}

func (h *Healer) askForSets(ctx context.Context) error {
	missing := h.store.MissingSets()
	maps.DeleteFunc(h.rounds, func(key types.NamespacedName, _ round) bool { return missing[key] == nil })
	for key, referrers := range missing {
		r := h.rounds[key]
		// An agent that has been asked will answer when it is back.
		unasked := slices.DeleteFunc(referrers, func(o *report.Object) bool { return o.Resend != "" })
		if len(unasked) == 0 || time.Now().Before(r.next) {
			continue
		}
		growth := 1 << min(r.count, 8)
		h.rounds[key] = round{r.count + 1, time.Now().Add(min(time.Duration(growth)*time.Second, longestPause))}
		// The set may be there, and its watch behind.
		if _, err := mirror.Get[mirror.Metadata](ctx, h.client, cluster.FeatureSet.Metadata().In(key.Namespace), key.Name); err == nil {
			continue
		} else if !apierrors.IsNotFound(err) {
			return err
		}
		for _, o := range unasked[:min(len(unasked), firstAsked*growth*growth, mostAsked)] {
			if err := h.ask(ctx, o, "FeatureSet "+key.Name+" is missing"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Healer) askAfterNewNodes(ctx context.Context) error {
	objects, _ := h.store.NodeFeatures()
	for _, o := range objects {
		if o.Writer != report.Agent || o.OwnerNode == "" || o.Resend != "" {
			continue
		}
		if node := h.store.Node(o.Node); node != nil && node.UID != o.OwnerNode {
			if err := h.ask(ctx, o, "the Node has registered again"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *Healer) ask(ctx context.Context, o *report.Object, why string) error {
	body, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
		ResourceVersion: o.ResourceVersion, Annotations: map[string]string{earmark.ResendAnnotation: why},
	}})
	if err != nil {
		return err
	}
	err = h.client.Patch(types.MergePatchType).AbsPath(cluster.NodeFeature.Resource().In(o.Namespace).Path(o.Name)).Body(body).Do(ctx).Error()
	if err == nil {
		klog.FromContext(ctx).Info("Asked an agent to send its features again", "node", o.Node, "reason", why)
	} else if !overtaken(err) {
		return fmt.Errorf("annotating NodeFeature %s/%s: %w", o.Namespace, o.Name, err)
	}
	return nil
}

// overtaken reports whether the object has changed or gone, which the next look will see.
func overtaken(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }
