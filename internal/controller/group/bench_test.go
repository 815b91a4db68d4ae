package group

import (
	"fmt"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

const benchmarkGroup = `
metadata: {name: group-%[1]d}
spec:
  featureGroupRules:
    - name: model
      matchFeatures:
        - {feature: pci.device, matchExpressions: {subsystem_device: {op: In, value: ["000%[2]d"]}}}
        - {feature: kernel.loadedmodule, matchExpressions: {nvme: {op: Exists}}}`

// BenchmarkPass judges 1,000 nodes that share no large feature, and writes nothing.
func BenchmarkPass(b *testing.B) {
	const nodes = 1000
	f, err := fleet.New(fleet.Options{Unshared: true})
	testenv.Must(b, err)
	p, err := policy.New(policy.Settings{Config: policy.DefaultConfig(), Namespace: testenv.Namespace})
	testenv.Must(b, err)
	store := cluster.NewStore(p)
	for i := range nodes {
		name := fleet.Name(i)
		store.NodeSink().Put(cluster.ShrinkNode(f.Node(i)))
		store.NodeFeatureSink().Put(&report.Object{Namespace: p.Namespace, Name: name, Node: name, Writer: report.Agent, Features: f.Report(i).Features})
	}
	for _, count := range []int{5, 50} {
		b.Run(fmt.Sprint("groups=", count), func(b *testing.B) {
			c := New(store, nil, &record.FakeRecorder{}, clock.RealClock{}, prometheus.NewRegistry())
			for i := range count {
				o := &object{}
				testenv.Must(b, yaml.Unmarshal(fmt.Appendf(nil, benchmarkGroup, i, i%10), o))
				c.inbox.objects[o.Name] = o
			}
			for _, g := range c.observe(c.inbox) {
				g.writeAfter = time.Now().Add(time.Hour)
			}
			for b.Loop() {
				for i := range nodes {
					c.inbox.nodes.Insert(fleet.Name(i))
				}
				c.pass(b.Context())
			}
			if members := c.groups["group-1"].members.Len(); members != nodes/10 {
				b.Fatalf("a group has %d members", members)
			}
		})
	}
}
