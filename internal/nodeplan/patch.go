package nodeplan

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Patch is the body of a request that applies only to the version of the Node that it was planned for.
type Patch struct {
	Metadata metadataPatch `json:"metadata"`
	Spec     *specPatch    `json:"spec,omitempty"`
	Status   *statusPatch  `json:"status,omitempty"`
}

// In these maps, null removes a key.
type metadataPatch struct {
	ResourceVersion string             `json:"resourceVersion"`
	Labels          map[string]*string `json:"labels,omitempty"`
	Annotations     map[string]*string `json:"annotations,omitempty"`
}

type specPatch struct {
	Taints []corev1.Taint `json:"taints"`
}

type statusPatch struct {
	Capacity    map[string]*string `json:"capacity,omitempty"`
	Allocatable map[string]*string `json:"allocatable,omitempty"`
	Conditions  []conditionPatch   `json:"conditions,omitempty"`
}

// conditionPatch always has a reason and a message, so that an empty one replaces the old.
type conditionPatch struct {
	Directive          string                   `json:"$patch,omitempty"`
	Type               corev1.NodeConditionType `json:"type"`
	Status             corev1.ConditionStatus   `json:"status,omitempty"`
	Reason             string                   `json:"reason"`
	Message            string                   `json:"message"`
	LastHeartbeatTime  metav1.Time              `json:"lastHeartbeatTime,omitzero"`
	LastTransitionTime metav1.Time              `json:"lastTransitionTime,omitzero"`
}

// MetadataPatch is the JSON merge patch for labels, annotations, taints and the ledger, or nil if none changes.
func (c Changes) MetadataPatch(node *corev1.Node) *Patch {
	p := Patch{Metadata: metadataPatch{ResourceVersion: node.ResourceVersion}}
	for _, change := range c.List {
		switch change.Kind {
		case Label:
			p.Metadata.Labels = set(p.Metadata.Labels, change)
		case Annotation:
			p.Metadata.Annotations = set(p.Metadata.Annotations, change)
		case Taint:
			p.Spec = &specPatch{c.taints(node)}
		}
	}
	if p.Metadata.Labels == nil && p.Metadata.Annotations == nil && p.Spec == nil {
		return nil
	}
	return &p
}

// StatusPatch is the strategic merge patch for resources and conditions, or nil if none changes.
// It is sent second, with node as the first patch left it.
func (c Changes) StatusPatch(node *corev1.Node, now time.Time) *Patch {
	var s statusPatch
	for _, change := range c.List {
		switch {
		case change.Kind == Resource:
			s.Capacity = set(s.Capacity, change)
			s.Allocatable = s.Capacity
		case change.Kind == Condition && change.Op == Remove:
			s.Conditions = append(s.Conditions, conditionPatch{Directive: "delete", Type: corev1.NodeConditionType(change.Name)})
		case change.Kind == Condition:
			n := condition(node, change, now)
			s.Conditions = append(s.Conditions, conditionPatch{"", n.Type, n.Status, n.Reason, n.Message, n.LastHeartbeatTime, n.LastTransitionTime})
		}
	}
	if s.Capacity == nil && s.Conditions == nil {
		return nil
	}
	return &Patch{Metadata: metadataPatch{ResourceVersion: node.ResourceVersion}, Status: &s}
}

func set(m map[string]*string, change Change) map[string]*string {
	if m == nil {
		m = map[string]*string{}
	}
	m[change.Name] = nil
	if change.Op != Remove {
		m[change.Name] = new(change.To.Text)
	}
	return m
}
