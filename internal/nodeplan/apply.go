package nodeplan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Apply returns a copy of node as the API server has it after both patches.
func (c Changes) Apply(node *corev1.Node, now time.Time) *corev1.Node {
	out := node.DeepCopy()
	out.Spec.Taints = c.taints(node)
	for _, change := range c.List {
		switch change.Kind {
		case Label:
			out.Labels = put(out.Labels, change.Name, change.To.Text, change.Op)
		case Annotation:
			out.Annotations = put(out.Annotations, change.Name, change.To.Text, change.Op)
		case Resource:
			quantity, _ := resource.ParseQuantity(change.To.Text) // Empty for a removal, and valid otherwise.
			out.Status.Capacity = put(out.Status.Capacity, corev1.ResourceName(change.Name), quantity, change.Op)
			out.Status.Allocatable = put(out.Status.Allocatable, corev1.ResourceName(change.Name), quantity, change.Op)
		case Condition:
			out.Status.Conditions = slices.DeleteFunc(out.Status.Conditions, func(n corev1.NodeCondition) bool { return string(n.Type) == change.Name })
			if change.Op != Remove {
				out.Status.Conditions = append(out.Status.Conditions, condition(node, change, now))
			}
		}
	}
	return out
}

func put[M ~map[K]V, K comparable, V any](m M, key K, value V, op Op) M {
	if op == Remove {
		delete(m, key)
		return m
	}
	if m == nil {
		m = M{}
	}
	m[key] = value
	return m
}

// taints is the whole list after the changes, in which other writers' taints keep their place.
func (c Changes) taints(node *corev1.Node) []corev1.Taint {
	taints := slices.Clone(node.Spec.Taints)
	for _, change := range c.List {
		if change.Kind != Taint {
			continue
		}
		switch i := slices.IndexFunc(taints, func(t corev1.Taint) bool { return TaintKey(t) == change.Key }); change.Op {
		case Add:
			taints = append(taints, change.AsTaint(change.To.Text))
		case Update:
			taints[i].Value = change.To.Text
		case Remove:
			taints = slices.Delete(taints, i, i+1)
		}
	}
	return taints
}

// condition moves the transition time only when the status changes, as health checks count from it.
func condition(node *corev1.Node, change Change, now time.Time) corev1.NodeCondition {
	next := corev1.NodeCondition{
		Type: corev1.NodeConditionType(change.Name), Status: corev1.ConditionStatus(change.To.Text),
		Reason: change.To.Reason, Message: change.To.Message,
		LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
	}
	for _, old := range node.Status.Conditions {
		if old.Type == next.Type && old.Status == next.Status {
			next.LastTransitionTime = old.LastTransitionTime
		}
	}
	return next
}
