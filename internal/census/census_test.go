package census_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"earmark.dev/earmark/internal/census"
	"earmark.dev/earmark/internal/feature"
)

type values = map[string]string

// batch is some like nodes. With no memory they lack that feature, as under NFD's worker.
type batch struct {
	nodes, gpus, memory int
	unreadable          bool
}

func fleet(batches ...batch) []census.Node {
	var nodes []census.Node
	for _, b := range batches {
		view := feature.View{Sets: feature.Map{
			"pci.device": feature.Instances(slices.Repeat([]values{{"class": "0302", "vendor": "10de", "device": "2330"}}, b.gpus)...),
		}}
		if b.memory > 0 {
			view.Sets["memory.total"] = feature.Attributes(values{"gib": fmt.Sprint(b.memory)})
		}
		if b.unreadable {
			view.Unknown = map[string]string{"pci.device": "denied"}
		}
		for range b.nodes {
			nodes = append(nodes, census.Node{Name: fmt.Sprintf("n%04d", len(nodes)), Features: view})
		}
	}
	return nodes
}

func TestOddOnesOut(t *testing.T) {
	const model = " (NVIDIA 10de:2330)"
	for name, c := range map[string]struct {
		fleet  []batch
		shapes []int
		odd    []string
	}{
		"a GPU lost":                {[]batch{{nodes: 3, gpus: 7}, {nodes: 397, gpus: 8}}, []int{400}, []string{"3 of 400 nodes have 7 GPUs, not 8" + model}},
		"the only GPU lost":         {[]batch{{nodes: 2, gpus: 1}, {nodes: 1}}, []int{3}, []string{"1 of 3 nodes has 0 GPUs, not 1" + model}},
		"no majority":               {[]batch{{nodes: 1, gpus: 8}, {nodes: 1, gpus: 7}}, []int{1, 1}, nil},
		"two builds of one machine": {[]batch{{nodes: 30, gpus: 4}, {nodes: 20, gpus: 8}, {nodes: 1, gpus: 7}}, []int{30, 21}, []string{"1 of 21 nodes has 7 GPUs, not 8" + model}},
		"memory that wavers":        {[]batch{{nodes: 9, memory: 2015}, {nodes: 1, memory: 2013}}, []int{10}, nil},
		"a module lost":             {[]batch{{nodes: 9, memory: 2015}, {nodes: 1, memory: 1952}}, []int{10}, []string{"1 of 10 nodes has 1952 GiB of memory, not 2015"}},
		"a feature not reported":    {[]batch{{nodes: 9, memory: 2015}, {nodes: 1}}, []int{9, 1}, nil},
		"unknown is not absent":     {[]batch{{nodes: 9, gpus: 8}, {nodes: 1, unreadable: true}}, []int{9}, nil},
	} {
		var shapes []int
		var odd []string
		for _, shape := range census.Take(fleet(c.fleet...)).Shapes {
			shapes = append(shapes, len(shape.Nodes))
			for _, o := range shape.Odd {
				odd = append(odd, o.Summary)
			}
		}
		if diff := cmp.Diff(c.shapes, shapes) + cmp.Diff(c.odd, odd); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestCompareCountsInstancesInAnyOrder(t *testing.T) {
	a, b := values{"id": "a"}, values{"id": "b", "name": "two words"}
	node := func(devices ...values) census.Node {
		return census.Node{Features: feature.View{Sets: feature.Map{"x.y": feature.Instances(devices...)}}}
	}
	if got := census.Compare(node(a, b), node(b, a)).Differences; len(got) > 0 {
		t.Errorf("order counts: %v", got)
	}
	want := []census.Difference{{Feature: "x.y", OnlyFirst: []string{"id=a"}, OnlySecond: []string{`id=b name="two words"`}}}
	if diff := cmp.Diff(want, census.Compare(node(a, a, b), node(b, a, b)).Differences); diff != "" {
		t.Error(diff)
	}
}

// BenchmarkTake is a fleet of one model in which nine nodes in ten have disks of a size of their own.
func BenchmarkTake(b *testing.B) {
	for _, n := range []int{500, 5000} {
		nodes := make([]census.Node, n)
		for i := range nodes {
			disk := values{"kind": "nvme", "size_gb": fmt.Sprint(i * min(i%10, 1))}
			nodes[i] = fleet(batch{nodes: 1, gpus: 8, memory: 2015})[0]
			nodes[i].Name, nodes[i].Features.Sets["storage.disk"] = fmt.Sprintf("n%04d", i), feature.Instances(disk)
		}
		b.Run(fmt.Sprint("nodes=", n), func(b *testing.B) {
			for b.Loop() {
				if shapes := census.Take(nodes).Shapes; len(shapes) != 1 {
					b.Fatalf("got %d shapes", len(shapes))
				}
			}
		})
	}
}
