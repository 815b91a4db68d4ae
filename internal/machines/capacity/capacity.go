// Package capacity decides what to tell the cluster autoscaler about the Nodes of a pool that has none.
package capacity

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines/capi"
)

// The annotations of a MachineDeployment that the autoscaler reads.
const (
	LabelsAnnotation = "capacity.cluster-autoscaler.kubernetes.io/labels"
	TaintsAnnotation = "capacity.cluster-autoscaler.kubernetes.io/taints"
)

// Member is a Machine of the MachineDeployment's Cluster.
type Member struct {
	Machine *clusterv1.Machine
	// Set is the Machine's owner, if that is a MachineSet that exists.
	Set *clusterv1.MachineSet
	// Node returns the Machine's Node, or nil.
	Node func() *corev1.Node
}

// record is what Earmark keeps on the MachineDeployment.
type record struct {
	// Template identifies the machine template that the rest is true of, and Since is when it was seen to change.
	Template string    `json:"template"`
	Since    time.Time `json:"since,omitzero"`
	Labels   list      `json:"labels,omitzero"`
	Taints   list      `json:"taints,omitzero"`
	// FromTemplate has the keys of the learned labels that the template gave.
	FromTemplate []string `json:"fromTemplate,omitempty"`
}

type list struct {
	// Learned has the entries that all Nodes had, and Written those of them that are Earmark's in the annotation.
	Learned []string `json:"learned,omitempty"`
	Written []string `json:"written,omitempty"`
	// Varies has the keys that Nodes differed in. The last Node of a shrinking pool agrees with itself on everything.
	Varies []string `json:"varies,omitempty"`
}

// Concerns reports whether Decide may have anything to do.
func Concerns(md *clusterv1.MachineDeployment) bool {
	return capi.Annotated(md, v1alpha1.ScaleFromZeroAnnotation) || capi.Annotated(md, v1alpha1.LearnedAnnotation)
}

// Decide returns the annotations that the MachineDeployment should have. On an error, it should stay as it is.
func Decide(md *clusterv1.MachineDeployment, members []Member, now time.Time) (map[string]string, error) {
	on, err := capi.Switch(md.Annotations, v1alpha1.ScaleFromZeroAnnotation)
	if err != nil {
		return nil, err
	}
	var old record
	if text, ok := md.Annotations[v1alpha1.LearnedAnnotation]; ok {
		if err := json.Unmarshal([]byte(text), &old); err != nil {
			return nil, fmt.Errorf("annotation %s: %w; remove it, and the entries that Earmark added, to start afresh", v1alpha1.LearnedAnnotation, err)
		}
	}
	next := record{Template: fingerprint(&md.Spec.Template)}
	if on {
		if old.Template == next.Template {
			next = old
		} else if old.Template != "" {
			next.Since = now.UTC().Truncate(time.Second)
		}
		var labels, taints tally
		for _, member := range members {
			if !member.represents(md, next) {
				continue
			}
			if l, t, ok := given(member.Node()); ok {
				labels.add(l)
				taints.add(t)
			}
		}
		next.Labels.learn(labels)
		next.Taints.learn(taints)
		next.follow(md.Spec.Template.Labels)
	}

	annotations := maps.Clone(md.Annotations)
	next.Labels.Written = merge(annotations, LabelsAnnotation, old.Labels.Written, next.Labels.Learned)
	next.Taints.Written = merge(annotations, TaintsAnnotation, old.Taints.Written, next.Taints.Learned)
	delete(annotations, v1alpha1.LearnedAnnotation)
	if on {
		text, _ := json.Marshal(next) // Strings and recent times always encode.
		annotations[v1alpha1.LearnedAnnotation] = string(text)
	}
	for _, key := range []string{LabelsAnnotation, TaintsAnnotation} {
		if annotations[key] != md.Annotations[key] && setByTopology(md, key) {
			return nil, fmt.Errorf("annotation %s: comes from the Cluster's topology, which would undo any change; remove it there", key)
		}
	}
	return annotations, nil
}

// fingerprint covers the fields that call for new Machines when they change.
func fingerprint(t *clusterv1.MachineTemplateSpec) string {
	text, _ := json.Marshal(clusterv1.MachineSpec{
		InfrastructureRef: t.Spec.InfrastructureRef, Bootstrap: t.Spec.Bootstrap, Version: t.Spec.Version, FailureDomain: t.Spec.FailureDomain,
	})
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// follow keeps the labels that came from the template true to it. They change in place, so an empty pool would never show it.
func (r *record) follow(template map[string]string) {
	var learned, keys []string
	for _, entry := range r.Labels.Learned {
		key := keyOf(entry)
		value, present := template[key]
		if present && entry == key+"="+value || slices.Contains(r.FromTemplate, key) {
			if keys, entry = append(keys, key), key+"="+value; !present {
				continue
			}
		}
		learned = append(learned, entry)
	}
	r.Labels.Learned, r.FromTemplate = learned, keys
}

// represents reports whether the Machine is like the next one that the MachineDeployment will make.
func (m Member) represents(md *clusterv1.MachineDeployment, r record) bool {
	labelled := m.Machine.Labels[clusterv1.MachineDeploymentNameLabel] == md.Name
	switch {
	case m.Machine.DeletionTimestamp != nil:
		return false
	case m.Set != nil:
		return (labelled || metav1.IsControlledBy(m.Set, md)) && fingerprint(&m.Set.Spec.Template) == r.Template
	}
	return labelled && (r.Since.IsZero() || m.Machine.CreationTimestamp.After(r.Since))
}

// tally counts the Nodes that have each entry.
type tally struct {
	nodes  int
	counts map[string]int
	first  sample
}

func (t *tally) add(s sample) {
	if t.nodes++; t.nodes == 1 {
		t.counts, t.first = map[string]int{}, s
	}
	for _, entry := range s.entries {
		t.counts[entry]++
	}
}

// learn keeps the entries that every Node has. With no Nodes, it keeps what it knew.
func (l *list) learn(t tally) {
	if t.nodes == 0 {
		return
	}
	varied, varies := l.Varies, []string(nil)
	if t.nodes == 1 {
		varies = slices.Clone(varied)
	}
	l.Learned = nil
	for _, entry := range slices.Sorted(maps.Keys(t.counts)) {
		switch key := keyOf(entry); {
		case t.counts[entry] < t.nodes:
			varies = append(varies, key)
		case t.nodes > 1 || !slices.Contains(varied, key) && !t.first.looksUnique(entry):
			l.Learned = append(l.Learned, entry)
		}
	}
	slices.Sort(varies)
	l.Varies = slices.Compact(varies)
}

// keyOf is the key of key=value, and the key:Effect of key=value:Effect.
func keyOf(entry string) string {
	rest, effect, isTaint := strings.Cut(entry, ":")
	key, _, _ := strings.Cut(rest, "=")
	if isTaint {
		return key + ":" + effect
	}
	return key
}

// merge replaces Earmark's entries in an annotation, and returns those that are Earmark's now. The user's come first, and win.
func merge(annotations map[string]string, name string, written, learned []string) []string {
	var found, theirs, ours []string
	for entry := range strings.SplitSeq(annotations[name], ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			if found = append(found, entry); !slices.Contains(written, entry) {
				theirs = append(theirs, entry)
			}
		}
	}
	for _, entry := range learned {
		if !slices.ContainsFunc(theirs, func(e string) bool { return keyOf(e) == keyOf(entry) }) {
			ours = append(ours, entry)
		}
	}
	switch all := slices.Concat(theirs, ours); {
	case slices.Equal(all, found):
	case len(all) == 0:
		delete(annotations, name)
	default:
		annotations[name] = strings.Join(all, ",")
	}
	return ours
}

// setByTopology reports whether Cluster API's manager applies the annotation, by force, from the Cluster or its class.
func setByTopology(md *clusterv1.MachineDeployment, key string) bool {
	return slices.ContainsFunc(md.ManagedFields, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == "capi-topology" && e.FieldsV1 != nil && bytes.Contains(e.FieldsV1.GetRawBytes(), []byte(`"f:`+key+`"`))
	})
}
