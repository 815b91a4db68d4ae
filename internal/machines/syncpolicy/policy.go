// Package syncpolicy decides which of a Machine's labels, annotations and taints its Node should have.
package syncpolicy

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/nodeplan"
)

// Extra chooses keys beyond those in Cluster API's own domains.
type Extra struct {
	Labels, Annotations Patterns
}

// match returns the pattern that chooses a key, or "".
func (e Extra) match(key nodeplan.Key) string {
	switch {
	case key.Kind == nodeplan.Label:
		return e.Labels.match(key.Name)
	case key.Kind == nodeplan.Annotation && !protected(key.Name):
		return e.Annotations.match(key.Name)
	}
	return ""
}

// Warnings names the patterns that choose every key.
func (e Extra) Warnings() []capi.Notice {
	var warnings []capi.Notice
	for _, pattern := range slices.Concat(e.Labels, e.Annotations) {
		if matchesAll(pattern) {
			warnings = append(warnings, capi.Noticef("PatternMatchesAll", "Pattern %q matches every key; patterns are not anchored", pattern))
		}
	}
	return warnings
}

// Settings are the same for every Cluster.
type Settings struct {
	Extra Extra
	// Taints is set if Machines' taints are copied.
	Taints bool
	// Beside is set where Cluster API's manager syncs too. Theirs has the patterns that it is known to have.
	Beside bool
	Theirs Extra
}

// Policy is the sync policy of one Cluster.
type Policy struct {
	Settings
	// Problems are faults in the Cluster's patterns, and warnings about them.
	Problems []capi.Notice
	// recorded has the patterns under which keys may have been copied. A kubelet can edit its Node's tracking
	// annotations, so only keys that these cover are ever deleted. They are kept on the Cluster, out of its reach.
	recorded Extra
	// broken is set if the Cluster's patterns cannot be read. What they once chose is then held.
	broken bool
}

type history struct {
	Labels      []string `json:"labels,omitempty"`
	Annotations []string `json:"annotations,omitempty"`
}

// New adds a Cluster's own patterns to the settings.
func New(settings Settings, cluster *clusterv1.Cluster) *Policy {
	p := &Policy{Settings: settings}
	p.Extra.Labels = p.add(settings.Extra.Labels, cluster, v1alpha1.SyncLabelsAnnotation)
	p.Extra.Annotations = p.add(settings.Extra.Annotations, cluster, v1alpha1.SyncAnnotationsAnnotation)
	p.Problems = append(p.Problems, p.Extra.Warnings()...)

	// What cannot be read is forgotten, which leaves keys behind and deletes none.
	var h history
	_ = json.Unmarshal([]byte(cluster.Annotations[v1alpha1.SyncHistoryAnnotation]), &h)
	_ = p.recorded.Labels.Set(strings.Join(h.Labels, "\n"))
	_ = p.recorded.Annotations.Set(strings.Join(h.Annotations, "\n"))
	return p
}

func (p *Policy) add(common Patterns, cluster *clusterv1.Cluster, annotation string) Patterns {
	var own Patterns
	if err := own.Set(cluster.Annotations[annotation]); err != nil {
		p.broken = true
		p.Problems = append(p.Problems, capi.Noticef("InvalidPattern", "Annotation %s: %v. The keys that it chose before stay as they are", annotation, err))
		return common
	}
	return slices.Concat(common, own)
}

// Recorded reports whether the Cluster's history has every pattern. No Node may be synced until it does.
func (p *Policy) Recorded() bool {
	return len(without(p.Extra.Labels, p.recorded.Labels))+len(without(p.Extra.Annotations, p.recorded.Annotations)) == 0
}

// HasFormer reports whether the Cluster's history has patterns that are no longer in force.
func (p *Policy) HasFormer() bool {
	return len(without(p.recorded.Labels, p.Extra.Labels))+len(without(p.recorded.Annotations, p.Extra.Annotations)) > 0
}

func without(all, some Patterns) Patterns {
	texts := some.texts()
	var rest Patterns
	for _, pattern := range all {
		if !slices.Contains(texts, pattern.String()) {
			rest = append(rest, pattern)
		}
	}
	return rest
}

// History is the value for the Cluster's history annotation, or "" if it needs none. Given all of the Cluster's Nodes,
// it forgets the former patterns that no tracked key needs any more. Given nil, it forgets nothing.
func (p *Policy) History(nodes iter.Seq[*corev1.Node]) string {
	h := history{p.Extra.Labels.texts(), p.Extra.Annotations.texts()}
	if nodes == nil || p.broken {
		h.Labels, h.Annotations = append(h.Labels, p.recorded.Labels.texts()...), append(h.Annotations, p.recorded.Annotations.texts()...)
	} else {
		for node := range nodes {
			for key := range p.tracked(node) {
				switch former := p.recorded.match(key); {
				case former == "" || standard(key) || p.Extra.match(key) != "":
				case key.Kind == nodeplan.Label:
					h.Labels = append(h.Labels, former)
				default:
					h.Annotations = append(h.Annotations, former)
				}
			}
		}
	}
	if len(h.Labels)+len(h.Annotations) == 0 {
		return ""
	}
	slices.Sort(h.Labels)
	slices.Sort(h.Annotations)
	text, _ := json.Marshal(history{slices.Compact(h.Labels), slices.Compact(h.Annotations)}) // Strings always encode.
	return string(text)
}

// within reports whether the key's domain is that domain or one below it.
func within(key, domain string) bool {
	own, _, _ := strings.Cut(key, "/")
	return own == domain || strings.HasSuffix(own, "."+domain)
}

// standard reports whether a label or annotation is in a domain that is always synced.
func standard(key nodeplan.Key) bool {
	switch key.Kind {
	case nodeplan.Label:
		domain, _, _ := strings.Cut(key.Name, "/")
		return domain == clusterv1.NodeRoleLabelPrefix || within(key.Name, clusterv1.NodeRestrictionLabelDomain) ||
			within(key.Name, clusterv1.ManagedNodeLabelDomain)
	case nodeplan.Annotation:
		return within(key.Name, clusterv1.ManagedNodeAnnotationDomain)
	}
	return false
}

// protected reports whether an annotation is some writer's bookkeeping, which no pattern may choose.
func protected(key string) bool {
	switch key {
	case corev1.LastAppliedConfigAnnotation,
		clusterv1.LabelsFromMachineAnnotation, clusterv1.AnnotationsFromMachineAnnotation, clusterv1.TaintsFromMachineAnnotation:
		return true
	}
	return slices.Contains(identityKeys(), key) || within(key, v1alpha1.Group) || within(key, "nfd.node.kubernetes.io")
}

func identityKeys() []string {
	return []string{
		clusterv1.ClusterNameAnnotation, clusterv1.ClusterNamespaceAnnotation, clusterv1.MachineAnnotation,
		clusterv1.OwnerKindAnnotation, clusterv1.OwnerNameAnnotation,
	}
}

// reserved reports whether a taint belongs to Kubernetes, Cluster API or Earmark, so that no Machine may set or remove it.
func reserved(key string) bool {
	switch key {
	case clusterv1.NodeUninitializedTaint.Key, clusterv1.NodeOutdatedRevisionTaint.Key, "node-role.kubernetes.io/master":
		return true
	case corev1.TaintNodeOutOfService:
		return false
	}
	return strings.HasPrefix(key, "node.kubernetes.io/") || strings.HasPrefix(key, "node.cloudprovider.kubernetes.io/") || within(key, v1alpha1.Group)
}
