package policy

import (
	"errors"
	"strings"
	"testing"

	"earmark.dev/earmark/internal/nodeplan"
)

func TestCheck(t *testing.T) {
	const allowed, filtered = "", "left out"
	label, annotation, taint, resource, condition := nodeplan.Label, nodeplan.Annotation, nodeplan.Taint, nodeplan.Resource, nodeplan.Condition
	for _, c := range []struct {
		kind              nodeplan.Kind
		name, value, want string
		change            func(*Config)
	}{
		{label, "a.profile.node.kubernetes.io/x", "", allowed, nil},
		{label, "k8s.io/x", "1", allowed, nil},
		{label, "notkubernetes.io/x", "1", allowed, nil},
		{label, "myfeature.node.kubernetes.io/x", "1", "belongs to Kubernetes", nil},
		{label, "kubernetes.io/x", "1", allowed, func(c *Config) { c.ExtraLabelNs, c.DenyLabelNs = []string{"kubernetes.io"}, []string{"*"} }},
		{label, "kubernetes.io/x", "a b", "the value", func(c *Config) { c.ExtraLabelNs = []string{"kubernetes.io"} }},
		{label, DefaultPrefix + "x", "1", filtered, func(c *Config) { c.DenyLabelNs = []string{"*"} }},
		{label, "a.example.com/x", "1", filtered, func(c *Config) { c.DenyLabelNs = []string{"*.example.com"} }},
		{label, "a.example.com/x", "1", allowed, func(c *Config) { c.DenyLabelNs = []string{"example.com"} }},
		{label, "gpu.example.com/x", "1", filtered, func(c *Config) { c.LabelWhiteList = "gpu" }},
		{label, "example.com/POWER5+", "1", "a key is", nil},
		{annotation, "profile.node.kubernetes.io/x", "1", "belongs to Kubernetes", nil},
		{annotation, "example.com/x", strings.Repeat("x", 1024), allowed, nil},
		{annotation, "example.com/x", strings.Repeat("x", 1025), "1025 bytes", nil},
		{annotation, "two.earmark.dev/record", "{}", "records who owns", nil},
		{annotation, "cluster.x-k8s.io/labels-from-machine", "x", "records who owns", nil},
		{taint, "example.com/x:NoExecute", "v", allowed, nil},
		{taint, "example.com/x:NoExecute", "v", filtered, func(c *Config) { c.EnableTaints = false }},
		{taint, "example.com/x:Never", "", "the effect", nil},
		{taint, "example.com/x:NoSchedule", "a b", "the value", nil},
		{taint, "x:NoSchedule", "", "needs a domain", nil},
		{taint, "node.kubernetes.io/not-ready:NoSchedule", "", "belongs to Kubernetes", nil},
		{taint, "earmark.dev/undiscovered:NoSchedule", "", "start-up gate", nil},
		{resource, "cpu", "1", "needs a domain", nil},
		{resource, "example.com/x", "16Gi", allowed, nil},
		{resource, "example.com/x", "-1", "negative", nil},
		{resource, "example.com/x", "500m", "whole number", nil},
		{resource, DefaultPrefix + "x", "500m", allowed, nil},
		{resource, "example.com/x", "1e999999999", "out of range", nil},
		{resource, "example.com/x", "many", "not a quantity", nil},
		{condition, "GPUMissing", "True", allowed, nil},
		{condition, "Ready", "False", "kubelet", nil},
	} {
		config := DefaultConfig()
		config.EnableTaints = true
		if c.change != nil {
			c.change(&config)
		}
		p, err := New(Settings{Config: config})
		if err != nil {
			t.Fatal(err)
		}
		key := nodeplan.Key{Kind: c.kind, Name: c.name}
		err = p.Check(key, c.value)
		if (err == nil) != (c.want == allowed) || err != nil && !strings.Contains(err.Error(), c.want) || errors.Is(err, ErrFiltered) != (c.want == filtered) {
			t.Errorf("%s=%.20s: got %v, want %q", key, c.value, err, c.want)
		}
	}
}
