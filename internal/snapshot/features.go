package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/manifest"
	"earmark.dev/earmark/internal/mirror"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
)

// FromFeatures makes up a cluster with a bare Node for each node that the files' dumps and NodeFeatures describe.
func FromFeatures(files *manifest.Files, settings policy.Settings, now time.Time) (*Snapshot, error) {
	if len(files.Features) == 0 {
		return nil, fmt.Errorf("there is no feature dump or NodeFeature in %s", strings.Join(files.Names, ", "))
	}
	// Each node's own object is the one that has its name, or else its first.
	own := map[string]int{}
	for i, f := range files.Features {
		if first, seen := own[f.Node]; !seen || f.Object.Name == f.Node && files.Features[first].Object.Name != f.Node {
			own[f.Node] = i
		}
	}
	home := files.Features[own[files.Features[0].Node]].Object.Namespace
	settings.Namespace = cmp.Or(home, settings.Namespace)

	s := &Snapshot{Taken: now, Settings: settings}
	places := map[string]string{}
	for i, f := range files.Features {
		w := &cluster.WireNodeFeature{Meta: mirror.Meta{
			Namespace: cmp.Or(f.Object.Namespace, settings.Namespace), Name: f.Object.Name, Annotations: f.Object.Annotations,
			Labels: map[string]string{nfd.NodeFeatureObjNodeNameLabel: f.Node},
		}}
		if own[f.Node] == i {
			if report.NodeLabel(w.Name) != f.Node {
				w.Name = f.Node
			}
			w.Namespace = settings.Namespace
			s.Cluster.Nodes = append(s.Cluster.Nodes, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: w.Name}})
		}
		id, place := w.Namespace+"/"+w.Name, fmt.Sprintf("%s:%d", f.Position.File, f.Position.Line)
		if earlier, taken := places[id]; taken {
			return nil, fmt.Errorf("%s and %s both describe the node %s; give one of them", earlier, place, f.Node)
		}
		places[id] = place
		text, err := json.Marshal(f.Object.Spec)
		if err := errors.Join(err, json.Unmarshal(text, &w.Spec)); err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		s.Cluster.NodeFeatures = append(s.Cluster.NodeFeatures, w)
	}
	for _, doc := range files.Others {
		if manifest.Text(doc, "kind") == string(cluster.FeatureSet) {
			set := &cluster.WireFeatureSet{Meta: mirror.Meta{Namespace: cmp.Or(manifest.Text(doc, "metadata.namespace"), settings.Namespace), Name: manifest.Text(doc, "metadata.name")}}
			set.Spec.Content = manifest.Text(doc, "spec.content")
			s.Cluster.FeatureSets = append(s.Cluster.FeatureSets, set)
		}
	}
	for _, w := range s.Cluster.NodeFeatures {
		if err := checkSets(w, s.Cluster.FeatureSets); err != nil {
			return nil, fmt.Errorf("%s: %w", places[w.Namespace+"/"+w.Name], err)
		}
	}
	// Files say nothing of namespaces' labels, and whoever gives them trusts them.
	s.Settings.Config.Restrictions.NodeFeatureNamespaceSelector = nil
	return s, nil
}

// checkSets refuses the compact form without its sets, in which every rule on the hardware would go untold.
func checkSets(w *cluster.WireNodeFeature, sets []*cluster.WireFeatureSet) error {
	o := report.Object{Name: w.Name}
	o.Annotate(w.Labels, w.Annotations)
	for _, ref := range o.Refs() {
		if !slices.ContainsFunc(sets, func(s *cluster.WireFeatureSet) bool { return s.Name == ref.Set }) {
			return fmt.Errorf("%s is in FeatureSet %s, which no file has; earmark features %s -o json saves a whole node", ref.Feature, ref.Set, o.Node)
		}
	}
	return nil
}
