package scale

import (
	"context"
	"fmt"
	"maps"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
	"earmark.dev/earmark/test/scale/results"
	"earmark.dev/earmark/test/scale/rig"
)

const (
	newRule       = "new-rule"
	fleetWideRule = "fleet-wide"
)

// controller is Earmark's or NFD's. Both run without leader election.
type controller struct {
	start func() *testenv.Process
	// address is where Earmark's serves its profiles. It is empty for NFD's.
	address string
}

func (r *run) earmarkController(s *site) controller {
	program, identity, port := testenv.Build(s.b, "earmark"), s.As(s.b, "controller"), testenv.FreePort(s.b)
	args := []string{"controller", "-kubeconfig", identity.Kubeconfig, "-bind-address", "127.0.0.1", "-port", strconv.Itoa(port), "-profile=" + strconv.FormatBool(r.profiles != "")}
	return controller{func() *testenv.Process { return testenv.Run(s.b, program, args, identity.Env()...) }, testenv.Loopback(port)}
}

// trial is one controller going through the steps on one site.
type trial struct {
	*site
	controller
	process *testenv.Process
	figures figures
}

func (r *run) measure(s *site, scenario results.Scenario, c controller) {
	t := &trial{site: s, controller: c, figures: figures{}}
	maps.Copy(t.figures, s.loaded)
	profiled := r.profile(t, scenario)
	first := labelling{scenario, t.labelAll(scenario)}
	profiled()
	if scenario == results.Earmark {
		r.earmark[s.size] = first
	}
	same := r.compare(s.b, first)
	t.changeOneNode()
	t.addRule()
	t.restart()
	if _, own := s.publisher.(*agents); own {
		t.joinDuringChange()
	}
	t.stop()
	if scenario == results.Workers {
		t.figures[results.DeliveryMillis] = millis(s.delivery())
	}
	// The API server's peak would be that of the scenario before.
	if s.loaded != nil && !s.serverSpared {
		t.figures[results.ServerMiB], s.loaded = peak(s.b, s.APIServer), nil
	}
	r.save(s.b, results.Result{Scenario: scenario, Nodes: s.size, Setting: s.setting, Figures: t.figures, SameLabelsAs: same})
}

func (t *trial) stop() {
	t.figures[results.PeakMiB] = max(t.figures[results.PeakMiB], peak(t.b, t.process))
	t.process.Kill()
}

// labelAll starts the controller on Nodes that have no labels of its own, and returns them as it leaves them.
func (t *trial) labelAll(scenario results.Scenario) map[string]seenNode {
	all, writes := t.names(everyNode), t.writes("nodes")
	t.quiet(nil)
	done := func(n seenNode) bool {
		return n.has(fleet.RulesLabel) && (scenario != results.CEL || n.has(celPrefix+"placement"))
	}
	server, start := cpu(t.b, t.APIServer), time.Now()
	t.process = t.start()
	end := t.nodes.await(t.b, all, done)
	t.figures[results.LabelledSeconds] = end.Sub(start).Seconds()
	t.figures[results.LabelledCPU] = cpu(t.b, t.process).Seconds()
	t.figures[results.ServerCPU] = (cpu(t.b, t.APIServer) - server).Seconds()
	t.figures[results.LabelledMiB] = peak(t.b, t.process)
	t.figures[results.MappedMiB] = mebibytes(status(t.b, t.process).RssFile)

	t.quiet(t.process)
	if last := t.nodes.await(t.b, all, done); last.After(end) {
		t.b.Fatalf("labels still changed %s after all Nodes seemed labelled", last.Sub(end))
	}
	t.figures[results.LabelledWrites] = t.writes("nodes") - writes
	t.figures[results.NodeBytes] = t.bytesPerNode(rig.NodeKeys)
	nodes := make(map[string]seenNode, len(all))
	for _, name := range all {
		nodes[name] = t.nodes.get(name)
	}
	return nodes
}

// spread returns nodes at even steps through the fleet.
func (s *site) spread(count, offset int) []int {
	nodes := make([]int, count)
	for n := range nodes {
		nodes[n] = (2*n+1)*s.size/(2*count) + offset
	}
	return nodes
}

func (s *site) changedNodes() []int { return s.spread(7, 1) }
func (s *site) waitingNodes() []int { return s.spread(5, 0) }

// changeOneNode takes the median time from a NodeFeature being stored to its Node being stored.
func (t *trial) changeOneNode() {
	t.quiet(t.process)
	var times []time.Duration
	for n, i := range t.changedNodes() {
		time.Sleep(time.Duration(n) * time.Second / 7) // Meet any periodic batching at every phase.
		stored := t.probe(i, "changed")
		times = append(times, t.nodes.await(t.b, []string{fleet.Name(i)}, having(probeLabel)).Sub(stored))
	}
	t.figures[results.ChangeMillis] = millis(median(times))
}

func (t *trial) addRule() {
	rule := testenv.Decode(t.b, fleet.GPURule(newRule))[0]
	t.quiet(t.process)
	writes, revision := t.writes("nodes"), rig.Revision(t.b, t.etcd)
	t.quiet(t.process)
	start := time.Now()
	testenv.Must(t.b, t.Client.Create(context.Background(), rule))
	t.figures[results.RuleSeconds] = t.nodes.await(t.b, t.names(fleet.HasGPUs), having(fleet.Domain+newRule)).Sub(start).Seconds()
	t.quiet(t.process)
	t.figures[results.RuleWrites] = t.writes("nodes") - writes
	others := t.names(func(i int) bool { return !fleet.HasGPUs(i) })
	t.figures[results.RuleStrayNodes] = float64(t.nodes.count(others, func(n seenNode) bool { return n.revision > revision }))
}

// restart changes five nodes while the controller is down, and takes the median time, as their place in its queue is chance.
func (t *trial) restart() {
	if t.address != "" {
		t.awaitRuleStatus()
	}
	t.stop()
	var waiting []string
	for _, i := range t.waitingNodes() {
		t.probe(i, "waiting")
		waiting = append(waiting, fleet.Name(i))
	}
	written := func() float64 {
		return t.writes("nodes", "nodefeatures", "featuresets", "nodefeaturerules", "noderules", "events")
	}
	// The API server counts a request only some time after etcd has stored it.
	t.quiet(nil)
	writes := written()
	t.quiet(nil)
	start := time.Now()
	t.process = t.start()
	var times []time.Duration
	for _, name := range waiting {
		times = append(times, t.nodes.await(t.b, []string{name}, func(n seenNode) bool { return n.labels.Value(probeLabel) == "waiting" }).Sub(start))
	}
	t.figures[results.RestartSeconds] = median(times).Seconds()
	// NFD's master is not left to finish its pass, which would take long and show nothing.
	if t.address != "" {
		t.quiet(t.process)
		t.figures[results.RestartWrites] = written() - writes - float64(len(waiting))
	}
}

// awaitRuleStatus keeps the status of the new rule, which comes late, from counting as a write of the restart.
func (t *trial) awaitRuleStatus() {
	if _, own := t.publisher.(*agents); !own {
		return // NFD's CRD has no status.
	}
	testenv.Eventually(t.b, func() error {
		rule := testenv.Decode(t.b, fleet.GPURule(newRule))[0]
		if err := t.Client.Get(context.Background(), types.NamespacedName{Name: newRule}, rule); err != nil || rule.Object["status"] == nil {
			return fmt.Errorf("the new rule has no status (%w)", err)
		}
		return nil
	})
}

// joinDuringChange times a node from its registration, through its agent's first requests, to its labels.
func (t *trial) joinDuringChange() {
	all, name := t.names(everyNode), fleet.Name(t.size)
	pod := t.AsPodOn(t.b, "agent", name)
	pending := func() int {
		return len(all) - t.nodes.count(all, having(fleet.Domain+fleetWideRule))
	}
	t.Apply(t.b, fleet.FleetRule(fleetWideRule))
	testenv.Eventually(t.b, func() error {
		if left := pending(); left > len(all)-smallestFleet/2 {
			return fmt.Errorf("the fleet-wide change has %d nodes to go", left)
		}
		return nil
	})
	start := time.Now()
	t.register(t.size)
	t.publisher.join(t.size, pod)
	t.figures[results.JoinMillis] = millis(t.nodes.await(t.b, []string{name}, having(fleet.RulesLabel)).Sub(start))
	t.figures[results.JoinPendingNodes] = float64(pending())
}
