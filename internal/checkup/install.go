package checkup

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/words"
)

// recent is how long an Event stands. A contest that goes on is told again within five minutes.
const recent = 15 * time.Minute

func (c checker) ours(w Workload) bool {
	return w.Namespace == c.Store.Policy().Namespace && w.Component != ""
}

func (c checker) install() {
	if !c.Installed {
		c.add(Finding{Check: "NoController", Problem: true, Summary: "No controller has published its configuration",
			Next: "install Earmark; if it is installed, check -n and --instance, and read the controller's log"})
	}
	for _, w := range c.Workloads {
		if c.ours(w) && w.Ready == 0 && (w.Wanted > 0 || w.Component == earmark.ComponentController) {
			c.add(Finding{Check: "NotRunning", Problem: true, Summary: "%s %s/%s has no ready pod",
				Next: fmt.Sprintf("kubectl -n %s describe %s %s", w.Namespace, strings.ToLower(w.Kind), w.Name)}, w.Kind, w.Namespace, w.Name)
		}
	}
}

func (c checker) crds() {
	const next = "kubectl apply --server-side --force-conflicts -f charts/earmark/crds/"
	exports := slices.ContainsFunc(c.Workloads, func(w Workload) bool { return c.ours(w) && w.Component == earmark.ComponentTopology })
	var missing, outdated []string
	for _, k := range cluster.Kinds() {
		needed := (k != cluster.NodeResourceTopology || exports) && (k != cluster.NodeFeatureGroup || !c.Store.Policy().NoGroups)
		switch crd := c.CRDs[k]; {
		case !needed:
		case crd.Missing != "":
			missing = append(missing, string(k))
		case k == cluster.NodeFeatureRule && !crd.HasStatus:
			c.add(Finding{Check: "OutdatedCRD", Problem: true, Summary: "The %s CRD is NFD's own, so rules show no status", Next: next}, k)
		case len(crd.Lacks) > 0:
			outdated = append(outdated, fmt.Sprintf("%s lacks %s", k, words.Some(crd.Lacks, 2)))
		}
	}
	if len(missing) > 0 {
		c.add(Finding{Check: "MissingCRD", Problem: true, Summary: "There is no CRD for %s", Next: next}, strings.Join(missing, ", "))
	}
	if len(outdated) > 0 {
		c.add(Finding{Check: "OutdatedCRD", Problem: true, Summary: "An outdated CRD drops fields: %s", Next: next}, strings.Join(outdated, "; "))
	}
}

// rivals are the others that write the same keys.
func (c checker) rivals() {
	for _, w := range c.Workloads {
		if w.NFDMaster && w.Wanted+w.Ready > 0 {
			next := fmt.Sprintf("kubectl -n %s scale deployment %s --replicas=0", w.Namespace, w.Name)
			if w.Kind != deployment {
				next = fmt.Sprintf("kubectl -n %s delete daemonset %s", w.Namespace, w.Name)
			}
			c.add(Finding{Check: "NFDMaster", Problem: true, Summary: "NFD's master runs in %s %s/%s, and will undo Earmark's keys", Next: next}, w.Kind, w.Namespace, w.Name)
		}
	}
	for _, f := range []Finding{
		{Check: reasonCompetingWriter, Summary: "Another writer contests keys on %s: %s", Next: "stop that writer, or take the key out of the rule that gives it"},
		{Check: reasonWriteFailed, Summary: "The API server refused a write to %s: %s", Next: "check admission webhooks and policies on Nodes, and the controller's RBAC"},
	} {
		var latest Event
		for _, e := range c.Events {
			if e.Reason == f.Check && c.Now.Sub(e.At) < recent && c.isChosen(e.Node) {
				if f.Nodes = append(f.Nodes, e.Node); !e.At.Before(latest.At) {
					latest = e
				}
			}
		}
		slices.Sort(f.Nodes)
		if f.Nodes, f.Problem = slices.Compact(f.Nodes), true; len(f.Nodes) > 0 {
			c.add(f, words.Count(len(f.Nodes), "node"), latest.Message)
		}
	}
}

func (c checker) objects() {
	objects, _ := c.Store.NodeFeatures() // A missing CRD has been told.
	var unlabelled []string
	for _, o := range objects {
		if o.Node == "" {
			unlabelled = append(unlabelled, o.Namespace+"/"+o.Name)
		}
	}
	if slices.Sort(unlabelled); len(unlabelled) > 0 {
		namespace, name, _ := strings.Cut(unlabelled[0], "/")
		c.add(Finding{Check: "UnlabelledNodeFeature", Problem: true, Summary: "%s %s ignored, as no label names the node: %s",
			Next: fmt.Sprintf("kubectl -n %s label nodefeature %s %s=NODE", namespace, name, nfd.NodeFeatureObjNodeNameLabel)},
			words.Count(len(unlabelled), "NodeFeature"), words.Agree(len(unlabelled), "is", "are"), words.Some(unlabelled, 3))
	}
}

// versions gives only notes, as a rollout is skew too.
func (c checker) versions() {
	if !c.Installed {
		return
	}
	controller := c.report.Version
	objects, _ := c.Store.NodeFeatures()
	agents, workers := map[string]string{}, map[string]string{}
	for _, o := range objects {
		if o.Writer == report.Agent && c.isChosen(o.Node) {
			agents[o.Node] = o.Version
		} else if o.Writer == report.NFDWorker && c.isChosen(o.Node) {
			workers[o.Node] = o.Version
		}
	}
	maps.DeleteFunc(workers, func(node, _ string) bool { _, replaced := agents[node]; return replaced })
	maps.DeleteFunc(agents, func(_, version string) bool { return version == controller })
	versions := func(byNode map[string]string) string {
		return words.Some(slices.Compact(slices.Sorted(maps.Values(byNode))), 3)
	}
	if len(agents) > 0 {
		c.add(Finding{Check: "VersionSkew", Summary: "On %s the agent is %s, not %s", Nodes: slices.Sorted(maps.Keys(agents)),
			Next: fmt.Sprintf("kubectl -n %s rollout status daemonset -l %s=%s", c.report.Namespace, earmark.ComponentLabel, earmark.ComponentAgent)},
			words.Count(len(agents), "node"), versions(agents), controller)
	}
	if len(workers) > 0 {
		c.add(Finding{Check: "NFDWorker", Summary: "NFD's worker %s still reports for %s", Nodes: slices.Sorted(maps.Keys(workers)),
			Next: "run Earmark's agent there, for the features that NFD lacks"}, versions(workers), words.Count(len(workers), "node"))
	}
	if c.Version != controller {
		c.add(Finding{Check: "VersionSkew", Summary: "This command is %s and the controller %s, so their answers could differ", Next: "use the controller's version of earmark"}, c.Version, controller)
	}
}
