package capacity

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/machines/syncpolicy"
	"earmark.dev/earmark/internal/nodeplan"
)

// identifier matches keys that name one piece of hardware rather than a kind.
var identifier = regexp.MustCompile(`(?i)(^|[^a-z])(serial|uuid|guid|wwn|asset.?tag|hostname|mac)([^a-z]|$)`)

// sample is the labels, or the taints, that Earmark gives one Node, in the autoscaler's format.
type sample struct {
	node    string
	entries []string
}

// given reads a Node's tracking annotations. A Node that is not discovered yet says nothing of its pool, and neither
// does one on which anything is held: the Node does not record which keys those are.
func given(node *corev1.Node) (labels, taints sample, ok bool) {
	if node == nil || slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == v1alpha1.UndiscoveredTaint }) {
		return labels, taints, false
	}
	labels.node, taints.node = node.Name, node.Name
	keys := map[nodeplan.Key]bool{}
	for _, instance := range append(ledger.Instances(node.Annotations), "") {
		names := ledger.NamesFor(instance)
		l, err := names.Read(node.Annotations)
		if err != nil || !l.HeldSince.IsZero() {
			return labels, taints, false
		}
		// With no record, the tracking annotations are NFD's own, and it writes them only for a node that has reported.
		ok = ok || l.Reported || len(l.Owned) > 0 && !capi.Annotated(node, names.Record)
		for key := range l.Owned {
			keys[key] = true
		}
	}
	for _, origin := range syncpolicy.Origins(node) {
		if origin.Pattern != "" {
			keys[origin.Key] = true
		}
	}
	for key := range keys {
		switch value, present := nodeplan.Read(node, key); {
		case !present:
		case key.Kind == nodeplan.Label:
			labels.entries = append(labels.entries, key.Name+"="+value.Text)
		case key.Kind == nodeplan.Taint:
			taints.entries = append(taints.entries, new(key.AsTaint(value.Text)).ToString())
		}
	}
	return labels, taints, ok
}

// looksUnique guesses, for a pool with no second Node to compare with, whether an entry is true of this Node alone.
func (s *sample) looksUnique(entry string) bool {
	key, value, _ := strings.Cut(entry, "=")
	host, _, _ := strings.Cut(s.node, ".")
	return identifier.MatchString(key) || strings.Contains(value, host)
}
