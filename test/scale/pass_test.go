package scale

import (
	"testing"
	"time"

	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

// BenchmarkPass times what the controller does for a labelled node when nothing changes, with no API server.
func BenchmarkPass(b *testing.B) {
	const nodes = 120
	f, err := fleet.New(fleet.Options{})
	testenv.Must(b, err)
	for _, set := range []struct{ name, rules string }{
		{"50 rules", fleet.Rules}, {"50 and 10 CEL rules", fleet.Rules + "\n---\n" + fleet.CELRules}, {"500 rules", fleet.Rules + "\n---\n" + fleet.MoreRules()},
	} {
		b.Run(set.name, func(b *testing.B) {
			store := newStore(b)
			evaluator := store.NewEvaluator(compile(b, set.rules), store.BrakeHistory(time.Now()), time.Now())
			for i := range nodes {
				cacheLabelled(b, store, evaluator, f, i, report.Compact)
			}
			for i := 0; b.Loop(); i++ {
				in, decision, err := evaluator.Decide(fleet.Name(i%nodes), time.Now())
				testenv.Must(b, err)
				if changes := nodeplan.Plan(in.Node, decision.Desired).List; len(changes) > 0 {
					b.Fatalf("a labelled node would change: %v", changes)
				}
			}
		})
	}
}
