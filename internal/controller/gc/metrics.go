package gc

import (
	"github.com/prometheus/client_golang/prometheus"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/version"
)

type metrics struct {
	deleted, failures *prometheus.CounterVec
	unlabelled        prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer) metrics {
	counter := func(name, help string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"kind"})
		for _, k := range []cluster.Kind{cluster.NodeFeature, cluster.FeatureSet, cluster.NodeResourceTopology} {
			c.WithLabelValues(string(k))
		}
		return c
	}
	m := metrics{
		deleted:    counter("nfd_gc_objects_deleted_total", "Objects that the collector deleted."),
		failures:   counter("nfd_gc_object_delete_failures_total", "Deletions, and the reads that confirm them, that failed."),
		unlabelled: prometheus.NewGauge(prometheus.GaugeOpts{Name: "earmark_gc_unlabelled_node_features", Help: "NodeFeatures that name no node."}),
	}
	registry.MustRegister(m.deleted, m.failures, m.unlabelled, prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "nfd_gc_build_info", Help: "Always 1, with the running version as a label.", ConstLabels: prometheus.Labels{"version": version.String()},
	}, func() float64 { return 1 }))
	return m
}
