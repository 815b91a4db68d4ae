package topology

import (
	"context"
	"slices"
	"time"

	"k8s.io/klog/v2"

	"earmark.dev/earmark/internal/topology/config"
	"earmark.dev/earmark/internal/topology/kubelet"
	"earmark.dev/earmark/internal/topology/numa"
	"earmark.dev/earmark/internal/yamlfile"
)

// scanner gathers the facts about a node.
type scanner struct {
	options *options
	node    string
	kubelet *kubelet.Client
	policy  *kubelet.PolicyReader

	facts    facts
	warnings []yamlfile.Warning
	readAt   time.Time
}

func newScanner(o *options, node string, client *kubelet.Client, policy *kubelet.PolicyReader) (*scanner, error) {
	s := &scanner{options: o, node: node, kubelet: client, policy: policy, facts: facts{namespace: o.namespace, fingerprint: o.fingerprint}}
	return s, s.readConfig()
}

func (s *scanner) scan(ctx context.Context, now time.Time) (content, error) {
	resources, err := s.kubelet.Resources(ctx)
	if err != nil {
		return content{}, err
	}
	// Huge pages and online CPUs are usually changed together with a restart of the kubelet.
	restarted := resources.Connection != s.facts.resources.Connection
	if interval := s.options.sleepInterval; restarted || interval > 0 && now.Sub(s.readAt) >= interval {
		machine, err := numa.Read(s.options.hostRoot)
		if err != nil {
			return content{}, err
		}
		s.facts.machine, s.readAt = machine, now
		if err := s.readConfig(); err != nil {
			klog.ErrorS(err, "Keeping the last good configuration")
		}
	}
	s.facts.resources = resources
	if s.facts.policy, err = s.policy.Policy(ctx, resources.Connection, now); err != nil {
		return content{}, err
	}
	return describe(s.facts), nil
}

func (s *scanner) readConfig() error {
	excluded, warnings, err := config.Excluded(s.options.configFile, s.node)
	if err != nil {
		return err
	}
	for _, warning := range warnings {
		if !slices.Contains(s.warnings, warning) {
			klog.Warning(warning)
		}
	}
	s.facts.excluded, s.warnings = excluded, warnings
	return nil
}
