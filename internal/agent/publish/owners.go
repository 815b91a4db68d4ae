package publish

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Owner is an object whose deletion takes the NodeFeature with it.
type Owner string

// The values of -owner-refs.
const (
	OwnerNode      Owner = "node"
	OwnerPod       Owner = "pod"
	OwnerDaemonSet Owner = "ds"
)

var errNoNode = errors.New("the Node is not registered")

// owners returns the references in NFD's order. It reads the Node unless live shows that nothing has changed.
func (p *Publisher) owners(ctx context.Context, live *stored) ([]metav1.OwnerReference, error) {
	var refs []metav1.OwnerReference
	add := func(apiVersion, kind, name string, uid types.UID) {
		refs = append(refs, metav1.OwnerReference{APIVersion: apiVersion, Kind: kind, Name: name, UID: uid, BlockOwnerDeletion: new(false)})
	}
	o := p.options
	if slices.Contains(o.Owners, OwnerNode) {
		if live == nil || live.wantsResend() ||
			!slices.ContainsFunc(live.meta.OwnerReferences, func(r metav1.OwnerReference) bool { return r.UID == p.nodeUID }) {
			node, err := p.client.coreMetadata(ctx, "nodes/"+o.Node)
			if apierrors.IsNotFound(err) {
				err = errNoNode
			}
			if err != nil {
				return nil, fmt.Errorf("read Node %s: %w", o.Node, err)
			}
			p.nodeUID = node.UID
		}
		add("v1", "Node", o.Node, p.nodeUID)
	}
	if slices.Contains(o.Owners, OwnerPod) && o.PodName != "" && o.PodUID != "" {
		add("v1", "Pod", o.PodName, types.UID(o.PodUID))
	}
	if slices.Contains(o.Owners, OwnerDaemonSet) && o.PodName != "" {
		if p.pod == nil || live == nil {
			pod, err := p.client.coreMetadata(ctx, "namespaces/"+o.Namespace+"/pods/"+o.PodName)
			if err != nil {
				return nil, fmt.Errorf("read Pod %s to find its DaemonSet: %w", o.PodName, err)
			}
			p.pod = &metav1.ObjectMeta{OwnerReferences: pod.OwnerReferences}
		}
		for _, r := range p.pod.OwnerReferences {
			if r.Kind == "DaemonSet" {
				add(r.APIVersion, r.Kind, r.Name, r.UID)
			}
		}
	}
	return refs, nil
}
