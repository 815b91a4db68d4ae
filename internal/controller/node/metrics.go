package node

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"earmark.dev/earmark/internal/controller/rulestatus"
	"earmark.dev/earmark/internal/decide"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/rule"
)

// Metrics has no label that grows with nodes or rules. Names that mean what they do in NFD are NFD's.
type Metrics struct {
	requests, updates, failures, ruleErrors              prometheus.Counter
	rejected                                             map[nodeplan.Kind]prometheus.Counter
	evaluation, write                                    prometheus.Histogram
	nodes, held, silent, contested, failingRules, braked prometheus.Gauge
}

// NewMetrics registers the metrics.
func NewMetrics(registry prometheus.Registerer) *Metrics {
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	gauge := func(name, help string) prometheus.Gauge {
		return with.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	seconds := func(name, help string, shortest float64) prometheus.Histogram {
		return with.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(shortest, 3, 9)})
	}
	return &Metrics{
		requests:   counter("nfd_master_node_update_requests_total", "Evaluations of a node."),
		updates:    counter("nfd_master_node_updates_total", "Evaluations that wrote to the Node."),
		failures:   counter("nfd_master_node_update_failures_total", "Attempts to update a Node that failed."),
		ruleErrors: counter("nfd_master_nodefeaturerule_processing_errors_total", "Evaluations of a rule that ended in an error."),
		rejected: map[nodeplan.Kind]prometheus.Counter{
			nodeplan.Label:    counter("nfd_master_node_labels_rejected_total", "Labels that were given and not written."),
			nodeplan.Resource: counter("nfd_master_node_extendedresources_rejected_total", "Extended resources that were given and not written."),
			nodeplan.Taint:    counter("nfd_master_node_taints_rejected_total", "Taints that were given and not written."),
		},
		evaluation:   seconds("earmark_node_evaluation_duration_seconds", "Time to run all rules on one node.", 0.00005),
		write:        seconds("earmark_node_write_duration_seconds", "Time to write one Node.", 0.002),
		nodes:        gauge("earmark_nodes", "Nodes that have been evaluated."),
		held:         gauge("earmark_nodes_held", "Nodes that keep a key because its source could not tell."),
		silent:       gauge("earmark_nodes_silent", "Nodes that once reported, and whose NodeFeature or agent pod has gone."),
		contested:    gauge("earmark_nodes_contested", "Nodes where another writer keeps undoing a key."),
		failingRules: gauge("earmark_rules_failing", "Rule objects with an error."),
		braked:       gauge("earmark_brake_waiting_nodes", "Nodes where the brake holds a change back."),
	}
}

func (m *Metrics) decided(d *decide.Decision, took time.Duration) {
	m.requests.Inc()
	m.evaluation.Observe(took.Seconds())
	for i := range d.Result.Outcomes {
		if o := &d.Result.Outcomes[i]; o.Verdict == rule.Unknown && o.Cause.Error {
			m.ruleErrors.Inc()
		}
	}
	for _, note := range d.Skipped {
		if counter := m.rejected[note.Kind]; counter != nil && note.Reason != decide.WaitsForBrake && note.Reason != decide.WaitsForToleration {
			counter.Inc()
		}
	}
}

func (m *Metrics) wrote(took time.Duration) {
	m.updates.Inc()
	m.write.Observe(took.Seconds())
}

// observe keeps the last figures while a sweep is still counting.
func (m *Metrics) observe(s *rulestatus.Summary, contested int) {
	m.contested.Set(float64(contested))
	if s == nil {
		return
	}
	m.nodes.Set(float64(s.Nodes))
	m.held.Set(float64(s.Held))
	m.silent.Set(float64(s.Silent))
	m.braked.Set(float64(s.Waiting))
	m.failingRules.Set(float64(s.Failing))
}
