package agent

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/agent/discover"
	"earmark.dev/earmark/internal/daemon"
)

// observer turns results into metrics and log lines. A lasting fault is logged once.
type observer struct {
	registry           *prometheus.Registry
	duration           prometheus.Observer
	labels, unreadable prometheus.Gauge
	writes             *prometheus.CounterVec

	lastLabels map[string]string
	lastFaults sets.Set[string]
}

func newObserver(node string) *observer {
	registry := daemon.NewRegistry("nfd_worker_build_info")
	metrics := promauto.With(registry)
	return &observer{
		registry: registry,
		duration: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "nfd_worker_feature_discovery_duration_seconds", Help: "Time taken to read what may have changed.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}, []string{"node"}).WithLabelValues(node),
		labels:     metrics.NewGauge(prometheus.GaugeOpts{Name: "earmark_agent_labels", Help: "Labels that the agent asks for."}),
		unreadable: metrics.NewGauge(prometheus.GaugeOpts{Name: "earmark_agent_unreadable", Help: "Sources, files and custom rules that cannot be told now."}),
		writes: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "earmark_agent_writes_total", Help: "Attempts to store the NodeFeature.",
		}, []string{"result"}),
	}
}

func (o *observer) wrote(err error) {
	if err != nil {
		o.writes.WithLabelValues("error").Inc()
	} else {
		o.writes.WithLabelValues("success").Inc()
	}
}

func (o *observer) discovered(r discover.Result) {
	o.duration.Observe(r.Took.Seconds())
	o.labels.Set(float64(len(r.Labels)))
	o.unreadable.Set(float64(len(r.Unreadable)))

	faults := sets.New(r.Warnings...)
	for _, u := range r.Unreadable {
		faults.Insert("holding what could not be told: " + u.Reason)
	}
	for _, fault := range sets.List(faults.Difference(o.lastFaults)) {
		klog.Warning(fault)
	}
	if len(faults) == 0 && len(o.lastFaults) > 0 {
		klog.InfoS("Everything is readable and valid again")
	}
	if o.lastLabels == nil {
		klog.InfoS("Discovered", "features", len(r.Features), "labels", len(r.Labels))
		klog.V(1).InfoS("Labels", "set", r.Labels)
	} else if !maps.Equal(o.lastLabels, r.Labels) {
		set := maps.Clone(r.Labels)
		maps.DeleteFunc(set, func(key, value string) bool { old, ok := o.lastLabels[key]; return ok && old == value })
		removed := slices.DeleteFunc(slices.Sorted(maps.Keys(o.lastLabels)), func(key string) bool { _, ok := r.Labels[key]; return ok })
		klog.InfoS("Labels changed", "set", set, "removed", removed)
	}
	o.lastLabels, o.lastFaults = r.Labels, faults
}
