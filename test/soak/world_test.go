package soak

import (
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"earmark.dev/earmark/internal/agent/publish"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
	"earmark.dev/earmark/test/scale/rig"
)

const (
	fleetSize = 200
	// batch is how many nodes in a row have the same new card. So two of each model share their FeatureSets.
	batch = 20
)

// world is the cluster, and the run's own account of what is on it.
type world struct {
	*testenv.Cluster
	t     *testing.T
	fleet *fleet.Fleet

	// A new host or object takes the place of the oldest.
	hosts         [fleetSize]host
	objects       [objectCount]object
	joined, edits int
}

// host is one simulated node.
type host struct {
	node   *corev1.Node
	pod    *corev1.Pod
	report report.Report
	agent  *rig.Agent
}

func newWorld(t *testing.T) *world {
	f, err := fleet.New(fleet.Options{})
	testenv.Must(t, err)
	w := &world{Cluster: testenv.Start(t, testenv.Options{}), t: t, fleet: f, joined: fleetSize}
	w.InstallCRDs(t)
	w.InstallChart(t)
	w.Apply(t, fleet.Rules+"\n---\n"+fleet.CELRules)
	for range objectCount {
		w.editObject()
	}
	rig.Each(t, fleetSize, 4, w.join)
	return w
}

func (w *world) join(i int) {
	h := host{node: w.fleet.Node(i), report: w.fleet.Report(i)}
	card := "card-" + strconv.Itoa(i/batch)
	h.report.Features.Add("pci.device", feature.Instances(map[string]string{"class": "ff00", "vendor": "ffff", "device": card}))
	h.report.Labels[fleet.Domain+card] = "true"
	testenv.Must(w.t, w.Client.Create(w.t.Context(), h.node))
	identity := w.AsPodOn(w.t, "agent", h.node.Name)
	h.pod = identity.Pod
	h.agent = rig.StartAgent(w.t, identity.Config, publish.Options{Node: h.node.Name, PodName: h.pod.Name, PodUID: string(h.pod.UID)}, h.report)
	testenv.Eventually(w.t, h.agent.Ready)
	w.hosts[i%fleetSize] = h
}

// replaceNode leaves the old node's NodeFeature and FeatureSets for the controller to collect.
func (w *world) replaceNode() {
	old := w.hosts[w.joined%fleetSize]
	old.agent.Stop()
	testenv.Must(w.t, w.Client.Delete(w.t.Context(), old.pod))
	testenv.Must(w.t, w.Client.Delete(w.t.Context(), old.node))
	w.join(w.joined)
	w.joined++
}
