package scale

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

const hallRule = `
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata: {name: hall}
spec:
  nodeSelector: {matchLabels: {kubernetes.io/hostname: node-00007}}
  rules: [{name: hall, labels: {hall: "true"}}]`

func TestAChangeOfRulesReachesItsOwnNodesFirst(t *testing.T) {
	f, err := fleet.New(fleet.Options{})
	testenv.Must(t, err)
	base := compile(t, fleet.Rules)
	plus := func(rule string) *cluster.Rules {
		return cluster.NewRules(slices.Concat(base.All, compile(t, rule).All), nil)
	}
	labelled, store := plus(fleet.GPURule("old")), newStore(t)
	evaluator := store.NewEvaluator(labelled, store.BrakeHistory(time.Now()), time.Now())
	for i := range 20 {
		cacheLabelled(t, store, evaluator, f, i, report.Compact)
	}
	gpus := []string{fleet.Name(0), fleet.Name(10)}
	for name, change := range map[string]struct {
		before, after *cluster.Rules
		want          []string
	}{
		"nothing":    {base, base, nil},
		"added":      {base, plus(fleet.GPURule("new")), gpus},
		"deleted":    {labelled, base, gpus},
		"a selector": {base, plus(hallRule), []string{fleet.Name(7)}},
	} {
		if diff := cmp.Diff(change.want, slices.Sorted(store.Reach(change.before, change.after, time.Now()))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
