package health_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/internal/health"
)

// BenchmarkDecide is one pass over a Cluster that has a check for each pool of 20, and one failed Machine in a hundred.
func BenchmarkDecide(b *testing.B) {
	for _, count := range []int{200, 2000} {
		b.Run(fmt.Sprint("machines=", count), func(b *testing.B) {
			names := make([]string, count)
			for i := range names {
				names[i] = fmt.Sprint("machine-", i)
			}
			w := newWorld(b, names...)
			w.Checks = nil
			for i, m := range w.Machines {
				pool := fmt.Sprint("pool-", i/20)
				metav1.SetMetaDataLabel(&m.ObjectMeta, clusterv1.MachineDeploymentNameLabel, pool)
				if i%20 == 0 {
					w.addCheck(pool).Spec.Selector.MatchLabels = map[string]string{clusterv1.MachineDeploymentNameLabel: pool}
				}
				if i%100 == 0 {
					w.fail(m.Name)
				}
			}
			if plan := w.step(); len(plan.Machines) != count {
				b.Fatalf("%d Machines were judged", len(plan.Machines))
			}
			for b.Loop() {
				health.Decide(w.Input)
			}
		})
	}
}
