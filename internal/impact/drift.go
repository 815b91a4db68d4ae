package impact

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"earmark.dev/earmark/internal/cluster"
)

// Drift is what a controller that started now would write and hold, once no delay or brake is left.
func Drift(store *cluster.Store, now time.Time) ([]Group, error) {
	outcomes, err := finalPasses(store, store.Names(labels.Everything()), store.Rules(), now, func(before *corev1.Node, p pass) outcome {
		held := slices.DeleteFunc(p.remarks(), func(c Change) bool { return c.Op != Hold })
		slices.SortFunc(held, func(a, b Change) int { return a.NodeKey().Compare(b.NodeKey()) })
		return outcome{name: before.Name, changes: append(differences(before, p.in.Node, p.touched), held...)}
	})
	if err != nil {
		return nil, err
	}
	return group(slices.DeleteFunc(outcomes, func(o outcome) bool { return len(o.changes) == 0 })), nil
}
