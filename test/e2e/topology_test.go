package e2e

import (
	"slices"
	"testing"

	nrt "github.com/k8stopologyawareschedwg/noderesourcetopology-api/pkg/apis/topology/v1alpha2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/testenv"
)

func availableCPUs(topology *nrt.NodeResourceTopology) (cpus int64) {
	for _, zone := range topology.Zones {
		for _, r := range zone.Resources {
			if r.Name == string(corev1.ResourceCPU) {
				cpus += r.Available.Value()
			}
		}
	}
	return cpus
}

func TestTopologyIsFreshOrGone(t *testing.T) {
	c := connect(t)
	testenv.Must(t, nrt.AddToScheme(c.Client.Scheme()))
	topology := &nrt.NodeResourceTopology{ObjectMeta: metav1.ObjectMeta{Name: c.node}}
	published := func() bool { return len(topology.Zones) > 0 }

	c.install("topologyUpdater.enable=true")
	c.await(topology, "published", published)
	if setting("host-programs") != "" && !hasAttribute(topology, "topologyManagerPolicy", "best-effort") {
		t.Errorf("the attributes %v lack the kubelet's policy", topology.Attributes)
	}
	if free := availableCPUs(topology); free == 0 && setting("host-programs") == "" {
		t.Log("not allocating a CPU: the kubelet has no static CPU policy")
	} else {
		pod := c.workload(func(spec *corev1.PodSpec) {
			spec.Containers[0].Resources.Limits = corev1.ResourceList{"cpu": resource.MustParse("1"), "memory": resource.MustParse("128Mi")}
		})
		c.awaitRunning(pod)
		c.await(topology, "one CPU short", func() bool { return availableCPUs(topology) == free-1 })
		t.Logf("available CPUs went from %d to %d", free, availableCPUs(topology))
		c.remove(pod)
	}

	t.Log("switching the exporter off removes the object")
	c.install("gc.grace=1s", "gc.interval=2s")
	c.awaitGone(topology)

	t.Log("so does uninstalling")
	c.install("topologyUpdater.enable=true")
	c.await(topology, "published", published)
	c.uninstall()
	if err := c.Client.Get(t.Context(), client.ObjectKeyFromObject(topology), topology); err == nil || client.IgnoreNotFound(err) != nil {
		t.Errorf("after the uninstall, reading the object gives %v", err)
	}
}

func hasAttribute(topology *nrt.NodeResourceTopology, name, value string) bool {
	return slices.Contains(topology.Attributes, nrt.AttributeInfo{Name: name, Value: value})
}
