package impact

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/rule"
)

// Drift is what a controller that started now would write and hold, once no delay or brake is left.
func Drift(store *cluster.Store, now time.Time) ([]Group, error) {
	decider := decide.New(store.Policy())
	outcomes := cluster.EachNode(store.Names(labels.Everything()), nil, func(name string) outcome {
		in, _ := store.Input(name, now) // The name is the store's own.
		in.Rules = store.Rules().Rules
		p, err := waitOut(decider, in, time.Time{}, func(nodeplan.Key, *rule.Rule) {})
		if err != nil {
			return outcome{err: fmt.Errorf("on the Node %s: %w", name, err)}
		}
		held := slices.DeleteFunc(p.remarks(), func(c Change) bool { return c.Op != Hold })
		slices.SortFunc(held, func(a, b Change) int { return a.NodeKey().Compare(b.NodeKey()) })
		return outcome{name: name, changes: append(differences(in.Node, p.in.Node, p.touched), held...)}
	})
	for _, o := range outcomes {
		if o.err != nil {
			return nil, o.err
		}
	}
	return group(slices.DeleteFunc(outcomes, func(o outcome) bool { return len(o.changes) == 0 })), nil
}
