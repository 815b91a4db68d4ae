package toleration

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/rule"
)

// BenchmarkPass is the operator's work after any change, with 1,000 pods that already tolerate every rule's taint.
func BenchmarkPass(b *testing.B) {
	for _, count := range []int{50, 500} {
		b.Run(fmt.Sprint("rules=", count), func(b *testing.B) {
			var rules []*rule.Object
			for i := range count {
				rules = append(rules, ruleWith(corev1.Taint{Key: fmt.Sprint("example.com/fault-", i), Effect: corev1.TaintEffectNoExecute})...)
			}
			own := []corev1.Toleration{{Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}}
			derived := Derive(rules, true, nil).ForTemplate(own, nil, true)
			pod := Pack(Prepend(derived, own))
			for b.Loop() {
				needs := Derive(rules, true, nil)
				needs.Report(needs.ForTemplate(own, derived, false))
				completed := needs.ForPods()
				for range 1000 {
					if completed(pod) != nil {
						b.Fatal("a pod lacks a toleration")
					}
				}
			}
		})
	}
}
