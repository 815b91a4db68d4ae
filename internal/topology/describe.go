// Package topology publishes a node's NUMA zones, and what is free in each, as a NodeResourceTopology.
package topology

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	nrt "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	"github.com/k8stopologyawareschedwg/podfingerprint"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"earmark.dev/earmark/internal/topology/kubelet"
	"earmark.dev/earmark/internal/topology/numa"
)

const allNamespaces = "*"

// content is the part of a NodeResourceTopology that describes the node.
type content struct {
	TopologyPolicies []string          `json:"topologyPolicies"`
	Zones            nrt.ZoneList      `json:"zones"`
	Attributes       nrt.AttributeList `json:"attributes"`
}

// facts is everything that content depends on.
type facts struct {
	machine   numa.Machine
	resources kubelet.Resources
	policy    kubelet.Policy
	excluded  sets.Set[string]
	// namespace is the one whose pods count, or allNamespaces.
	namespace   string
	fingerprint bool
}

// describe gives the same content whatever order the kubelet lists things in.
func describe(f facts) content {
	held := holdingsOf(f.resources.Pods, f.namespace)
	stock := stock{}
	stock.addCPUs(f.machine, f.resources.Allocatable.GetCpuIds(), held.cpus)
	stock.addDevices(f.resources.Allocatable.GetDevices(), held.devices)
	stock.addMemory(f.resources.Allocatable.GetMemory(), held.memory)

	c := content{TopologyPolicies: []string{legacyPolicy(f.policy)}, Attributes: attributes(f)}
	for _, node := range f.machine.Nodes {
		zone := nrt.Zone{Name: zoneName(node.ID), Type: "Node", Resources: resourceList(node, stock[node.ID], f.excluded)}
		for i, distance := range node.Distances {
			zone.Costs = append(zone.Costs, nrt.CostInfo{Name: zoneName(f.machine.Nodes[i].ID), Value: distance})
		}
		c.Zones = append(c.Zones, zone)
	}
	return c
}

func zoneName(id int64) string { return "node-" + strconv.FormatInt(id, 10) }

func resourceList(node numa.Node, amounts map[string]amount, excluded sets.Set[string]) nrt.ResourceInfoList {
	if len(amounts) == 0 {
		amounts = map[string]amount{cpu: {}}
	}
	var list nrt.ResourceInfoList
	for _, name := range slices.Sorted(maps.Keys(amounts)) {
		if excluded.Has(name) {
			continue
		}
		a := amounts[name]
		capacity := cmp.Or(node.Memory[name], a.allocatable)
		if name == cpu {
			capacity = int64(node.CPUs.Size())
		}
		list = append(list, nrt.ResourceInfo{
			Name:        name,
			Capacity:    *resource.NewQuantity(capacity, resource.DecimalSI),
			Allocatable: *resource.NewQuantity(a.allocatable, resource.DecimalSI),
			Available:   *resource.NewQuantity(a.available, resource.DecimalSI),
		})
	}
	return list
}

func attributes(f facts) nrt.AttributeList {
	list := nrt.AttributeList{
		{Name: "topologyManagerPolicy", Value: f.policy.Name},
		{Name: "topologyManagerScope", Value: f.policy.Scope},
	}
	for _, kind := range slices.Sorted(maps.Keys(f.machine.CoreKinds)) {
		list = append(list, nrt.AttributeInfo{Name: kind, Value: f.machine.CoreKinds[kind]})
	}
	if f.fingerprint && len(f.resources.Pods) > 0 {
		list = append(list, nrt.AttributeInfo{Name: podfingerprint.Attribute, Value: fingerprint(f.resources.Pods)})
	}
	return list
}

func fingerprint(pods []*podresources.PodResources) string {
	sum := podfingerprint.NewFingerprint(len(pods))
	for _, pod := range pods {
		_ = sum.AddPod(pod) // It never fails.
	}
	return sum.Sign()
}

// legacyPolicy gives the value of the deprecated topologyPolicies field, which older schedulers read.
func legacyPolicy(p kubelet.Policy) string {
	name := map[string]string{"single-numa-node": "SingleNUMANode", "restricted": "Restricted", "best-effort": "BestEffort"}[p.Name]
	scope := map[string]string{"container": "ContainerLevel", "pod": "PodLevel"}[p.Scope]
	if name == "" || scope == "" {
		return string(nrt.None)
	}
	return name + scope
}
