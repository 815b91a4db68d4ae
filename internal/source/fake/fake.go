// Package fake publishes configured features and labels, for testing rules and deployments.
package fake

import (
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/source"
)

// Config is sources.fake.
type Config struct {
	Labels            map[string]string `json:"labels"`
	FlagFeatures      []string          `json:"flagFeatures"`
	AttributeFeatures map[string]string `json:"attributeFeatures"`
	// InstanceFeatures is nil for the default ones, so that a configured list is never decoded into their maps.
	InstanceFeatures []map[string]string `json:"instanceFeatures"`
}

// DefaultConfig has a few features of each kind.
func DefaultConfig() Config {
	return Config{
		Labels:            map[string]string{"fakefeature1": "true", "fakefeature2": "true", "fakefeature3": "true"},
		FlagFeatures:      []string{"flag_1", "flag_2", "flag_3"},
		AttributeFeatures: map[string]string{"attr_1": "true", "attr_2": "false", "attr_3": "10"},
	}
}

// New returns the fake source.
func New(cfg Config) source.Source {
	instances := cfg.InstanceFeatures
	if instances == nil {
		instances = []map[string]string{
			{"name": "instance_1", "attr_1": "true", "attr_2": "false", "attr_3": "10", "attr_4": "foobar"},
			{"name": "instance_2", "attr_1": "true", "attr_2": "true", "attr_3": "100"},
			{"name": "instance_3"},
		}
	}
	return source.Source{Name: "fake", Probes: []source.Probe{{
		Features: []string{"fake.attribute", "fake.flag", "fake.instance"},
		Read: func() (feature.Map, error) {
			return feature.Map{
				"fake.attribute": feature.Attributes(cfg.AttributeFeatures),
				"fake.flag":      feature.Flags(cfg.FlagFeatures...),
				"fake.instance":  feature.Instances(instances...),
			}, nil
		},
		Labels: func(feature.Map) map[string]string {
			labels := map[string]string{}
			for name, value := range cfg.Labels {
				labels["fake-"+name] = value
			}
			return labels
		},
		LabelPrefixes: []string{"fake-"},
		Refresh:       source.Once,
	}}}
}
