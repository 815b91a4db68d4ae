package nodeplan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Kind is a part of a Node that can be written.
type Kind uint8

// The first three go in one patch; the last two are status.
const (
	Label Kind = iota
	Annotation
	Taint
	Resource
	Condition
)

func (k Kind) String() string {
	return [...]string{"label", "annotation", "taint", "resource", "condition"}[k]
}

// InStatus reports whether keys of this kind are written through the status subresource.
func (k Kind) InStatus() bool { return k >= Resource }

// Key names one thing on a Node. A taint's name is key:Effect.
type Key struct {
	Kind Kind
	Name string
}

func (k Key) String() string { return k.Kind.String() + " " + k.Name }

// Compare orders keys by kind, then name.
func (k Key) Compare(o Key) int {
	return cmp.Or(cmp.Compare(k.Kind, o.Kind), cmp.Compare(k.Name, o.Name))
}

// TaintKey is the identity of a taint.
func TaintKey(t corev1.Taint) Key { return Key{Taint, t.Key + ":" + string(t.Effect)} }

// AsTaint is the taint that a key of kind Taint names.
func (k Key) AsTaint(value string) corev1.Taint {
	key, effect, _ := strings.Cut(k.Name, ":")
	return corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
}

// Value is a key's value. For a condition, Text is the status.
type Value struct{ Text, Reason, Message string }

// Read returns the value that key has on node.
func Read(node *corev1.Node, key Key) (Value, bool) {
	switch key.Kind {
	case Label:
		text, ok := node.Labels[key.Name]
		return Value{Text: text}, ok
	case Annotation:
		text, ok := node.Annotations[key.Name]
		return Value{Text: text}, ok
	case Taint:
		for _, t := range node.Spec.Taints {
			if TaintKey(t) == key {
				return Value{Text: t.Value}, true
			}
		}
	case Resource:
		if q, ok := node.Status.Capacity[corev1.ResourceName(key.Name)]; ok {
			return Value{Text: q.String()}, true
		}
	case Condition:
		for _, c := range node.Status.Conditions {
			if string(c.Type) == key.Name {
				return Value{string(c.Status), c.Reason, c.Message}, true
			}
		}
	}
	return Value{}, false
}

// Same compares two values of this kind. Resources compare as quantities, so 1Gi is 1073741824.
func (k Kind) Same(a, b Value) bool {
	if a == b || k != Resource {
		return a == b
	}
	x, errX := resource.ParseQuantity(a.Text)
	y, errY := resource.ParseQuantity(b.Text)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}

// MarshalText writes the kind's name.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// Keys returns every key that node has, in order.
func Keys(node *corev1.Node) []Key {
	keys := make([]Key, 0, len(node.Labels)+len(node.Annotations))
	for name := range node.Labels {
		keys = append(keys, Key{Label, name})
	}
	for name := range node.Annotations {
		keys = append(keys, Key{Annotation, name})
	}
	for _, t := range node.Spec.Taints {
		keys = append(keys, TaintKey(t))
	}
	for name := range node.Status.Capacity {
		keys = append(keys, Key{Resource, string(name)})
	}
	for _, c := range node.Status.Conditions {
		keys = append(keys, Key{Condition, string(c.Type)})
	}
	slices.SortFunc(keys, Key.Compare)
	return keys
}
