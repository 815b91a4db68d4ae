package machines

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

type metrics struct {
	mode, connected  *prometheus.GaugeVec
	writes, failures *prometheus.CounterVec
	marks            prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) *metrics {
	with := promauto.With(registry)
	return &metrics{
		mode: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "earmark_machines_mode", Help: "1 for the mode in force.",
		}, []string{"mode"}),
		connected: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "earmark_machines_cluster_connected", Help: "Whether a workload cluster's Nodes can be read.",
		}, []string{"cluster_namespace", "cluster"}),
		writes: with.NewCounterVec(prometheus.CounterOpts{
			Name: "earmark_machines_writes_total", Help: "Writes that succeeded, apart from Events and the Lease.",
		}, []string{"kind"}),
		failures: with.NewCounterVec(prometheus.CounterOpts{
			Name: "earmark_machines_failures_total", Help: "Passes that failed and will be tried again, apart from conflicts.",
		}, []string{"task"}),
		marks: with.NewCounter(prometheus.CounterOpts{
			Name: "earmark_machines_marks_total", Help: "Machines for which remediation was asked.",
		}),
	}
}
