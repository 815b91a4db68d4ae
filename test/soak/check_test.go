package soak

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

// check compares the cluster with the run's own account, which owes nothing to the rule engine.
func (w *world) check() error {
	return cmp.Or(w.checkLabels(), w.checkGroups(), w.checkCollected())
}

func (w *world) checkLabels() error {
	for _, h := range w.hosts {
		node := &corev1.Node{}
		testenv.Must(w.t, w.Client.Get(w.t.Context(), client.ObjectKeyFromObject(h.node), node))
		want := maps.Clone(h.report.Labels)
		for _, o := range w.objects {
			if (o.kind == nodeFeatureRule || o.kind == nodeRule) && o.picks(node.Name) {
				want[fleet.Domain+o.name] = o.value
			}
		}
		got := maps.Clone(node.Labels)
		maps.DeleteFunc(got, func(name, _ string) bool {
			_, wanted := want[name]
			return !wanted && !strings.HasPrefix(name, fleet.Domain+objectPrefix)
		})
		if !maps.Equal(got, want) || node.Labels[fleet.RulesLabel] == "" {
			return fmt.Errorf("%s has the labels %v, want %s and %v", node.Name, node.Labels, fleet.RulesLabel, want)
		}
	}
	return nil
}

func (w *world) checkGroups() error {
	for _, o := range w.objects {
		if o.kind != group {
			continue
		}
		var got, want []string
		stored := &nfdv1.NodeFeatureGroup{}
		testenv.Must(w.t, w.Client.Get(w.t.Context(), client.ObjectKey{Namespace: testenv.Namespace, Name: o.name}, stored))
		for _, member := range stored.Status.Nodes {
			got = append(got, member.Name)
		}
		for _, h := range w.hosts {
			if o.picks(h.node.Name) {
				want = append(want, h.node.Name)
			}
		}
		if slices.Sort(want); !slices.Equal(got, want) {
			return fmt.Errorf("the group %s has %v, want %v", o.name, got, want)
		}
	}
	return nil
}

// checkCollected passes once only the present nodes' NodeFeatures and FeatureSets are left.
func (w *world) checkCollected() error {
	nodes, used := sets.New[string](), sets.New[string]()
	for _, h := range w.hosts {
		nodes.Insert(h.node.Name)
	}
	features := w.list(cluster.NodeFeature)
	for _, f := range features {
		var o report.Object
		o.Annotate(f.Labels, f.Annotations)
		for _, ref := range o.Refs() {
			used.Insert(ref.Set)
		}
	}
	return cmp.Or(exactly("NodeFeatures", features, nodes), exactly("FeatureSets", w.list(cluster.FeatureSet), used))
}

func (w *world) list(kind cluster.Kind) []metav1.PartialObjectMetadata {
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.Resource().GroupVersion().WithKind(string(kind) + "List"))
	testenv.Must(w.t, w.Client.List(w.t.Context(), list))
	return list.Items
}

func exactly(what string, objects []metav1.PartialObjectMetadata, want sets.Set[string]) error {
	got := sets.New[string]()
	for _, o := range objects {
		got.Insert(o.Name)
	}
	if !got.Equal(want) {
		return fmt.Errorf("%s: %v are left over, and %v missing", what, sets.List(got.Difference(want)), sets.List(want.Difference(got)))
	}
	return nil
}
