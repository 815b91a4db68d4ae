package migrate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	earmark "earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/cluster"
	"earmark.dev/earmark/internal/feature/catalog"
	"earmark.dev/earmark/internal/impact"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/policy"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/rule"
	"earmark.dev/earmark/internal/words"
)

// nfdName is the usual name of NFD's chart and namespace.
const nfdName = "node-feature-discovery"

// Back plans the move from the Earmark that has those settings to NFD.
func Back(ctx context.Context, clients cluster.Clients, settings policy.Settings, o Options) (*Plan, error) {
	o.Namespace, o.Instance = settings.Namespace, settings.Instance
	s, err := takeSurvey(ctx, clients)
	if err != nil {
		return nil, err
	}
	install, err := choose(s.installs, o)
	if err != nil {
		return nil, err
	}
	store, err := loadFleet(ctx, clients, settings)
	if err != nil {
		return nil, err
	}
	compact := compactReports(store)
	plan := &Plan{NFD: install, Nodes: store.Fleet(), Steps: backSteps(s, install, o, len(compact) > 0)}
	note := func(blocks bool, format string, args ...any) {
		plan.Notes = append(plan.Notes, Note{blocks, fmt.Sprintf(format, args...)})
	}
	if len(compact) > 0 {
		note(true, "NFD's master would take the compact form for the whole, and it is still that of %s: %s. The steps below start by changing it.",
			words.Count(len(compact), "NodeFeature"), words.Some(compact, 3))
	}
	var held []string
	for _, name := range store.Names(labels.Everything()) {
		if store.Node(name).Annotations.Value(ledger.NamesFor(o.Instance).Held) != "" {
			held = append(held, name)
		}
	}
	if len(held) > 0 {
		note(true, "NFD removes what cannot be told, and Earmark is holding keys on %s. earmark explain says which.", words.Some(held, 3))
	}
	var nodeRules []cluster.RuleObject
	for _, object := range store.Rules().All {
		if object.Kind == rule.NodeRule {
			nodeRules = append(nodeRules, object)
		} else if names := extensions(object); len(names) > 0 {
			note(true, "%s %s reads %s, which NFD does not have.", object.Kind, object.Name, strings.Join(names, ", "))
		}
	}

	// To NFD, it is as if the NodeRules had been deleted.
	loss, err := impact.Predict(store, impact.Request{
		Objects: nodeRules, Delete: true, Selector: labels.Everything(), Now: time.Now(),
		Pods: func([]string) ([]impact.Pod, error) { return nil, nil }, Progress: func(string) func(int, int) { return nil },
	})
	if err != nil {
		return nil, err
	}
	if plan.Groups = loss.Groups; plan.Changing() > 0 {
		note(true, "NFD does not read NodeRules. Rewrite them as NodeFeatureRules, and delete them while Earmark runs, as NFD would never clear their conditions.")
	}
	note(false, "Never run earmark prune on the way, and uninstall Earmark only with --no-hooks: the two share their tracking annotations.")
	note(false, "Give NFD the settings that Earmark has now. master.config and worker.config mean the same in both charts.")
	return plan.judge(), nil
}

// compactReports names the agents' NodeFeatures that refer to FeatureSets.
func compactReports(store *cluster.Store) (names []string) {
	objects, _ := store.NodeFeatures()
	for _, o := range objects {
		if o.Writer == report.Agent && len(o.Refs()) > 0 {
			names = append(names, o.Namespace+"/"+o.Name)
		}
	}
	slices.Sort(names)
	return names
}

// extensions lists the features that the rules read, and that only Earmark has.
func extensions(o cluster.RuleObject) (names []string) {
	for _, use := range o.Uses {
		if f, _ := catalog.Lookup(use.Feature); f.Extension && !slices.Contains(names, f.Name) {
			names = append(names, f.Name)
		}
	}
	return names
}

// backSteps starts NFD's master last, when each node has one NodeFeature: with two, every device would count twice.
func backSteps(found *survey, nfd *Install, o Options, compact bool) []Step {
	s := &script{Options: o}
	ours := func(components ...string) []*Workload {
		return earmarkWorkloads(found.workloads, o.Namespace, components...)
	}
	agents := ours(earmark.ComponentAgent)
	s.add("Stop Earmark's operator, or it undoes the next steps.", s.stop(ours(earmark.ComponentOperator))...)
	if compact {
		var patches []string
		for _, w := range agents {
			patches = append(patches, s.kubectl(w.Namespace, "patch", w.ref(), "--type=json", "-p",
				`[{"op":"add","path":"/spec/template/spec/containers/0/args/-","value":"-publish-form=full"}]`))
		}
		s.add("Have the agents publish the full form.", append(patches, s.awaitRollout(agents)...)...)
		s.add("Check again, and go on only when the cluster is ready.", s.again("--back"))
	}
	s.add("Stop Earmark, the controller first. The Nodes keep what they have.",
		s.stop(slices.Concat(ours(earmark.ComponentController), agents, ours(earmark.ComponentTopology)))...)

	target := Release{cmp.Or(o.NFDNamespace, nfdName), "nfd"}
	if nfd != nil {
		target = Release{nfd.Namespace, cmp.Or(nfd.Release.Name, target.Name)}
	}
	var start []string
	if nfd != nil && nfd.first(master) != nil && (nfd.first(worker) != nil || nfd.Method != Helm) {
		if nfd.first(worker) == nil {
			s.byHand("Create NFD's worker DaemonSet again from its manifest, and wait for its rollout. Leave the master stopped.")
		}
		for _, w := range slices.Concat(nfd.all(master, collector), nfd.operators) {
			start = append(start, s.kubectl(w.Namespace, "scale", w.ref(), fmt.Sprint("--replicas=", max(w.replicas, 1))))
		}
		start = append(start, s.awaitRollout(nfd.all(master))...)
	} else {
		install := []string{"upgrade", "--install", target.Name, cmp.Or(o.Chart, nfdName), "--create-namespace", "-f", nfdValuesFile, "--wait", patience}
		s.add("Install NFD's chart without its master, with the values that you saved.", s.helm(target.Namespace, append(install, "--set", "master.enable=false")...))
		start = []string{s.helm(target.Namespace, install...)}
	}
	kind := cluster.NodeFeature.CRDName()
	s.add("See that NFD's workers have reported for every node.", s.kubectl(target.Namespace, "get", kind))
	if target.Namespace != o.Namespace {
		s.add("Delete the agents' NodeFeatures where a worker's has taken over. Any others keep their Nodes labelled.",
			s.kubectl(target.Namespace, "get", kind, "-o", "name")+" | xargs -r "+s.kubectl(o.Namespace, "delete", "--ignore-not-found"))
	}
	s.add("Start NFD's master.", start...)

	var remove []string
	if r := append(ours(earmark.ComponentController, earmark.ComponentOperator), &Workload{})[0].release; r.Name != "" {
		remove = append(remove, s.helm(r.Namespace, "uninstall", r.Name, "--no-hooks"))
	}
	names := ledger.NamesFor(o.Instance)
	s.add("Remove what is left of Earmark, but never the CRDs.", append(remove,
		s.kubectl(o.Namespace, "delete", "configmap", "-l", earmark.ComponentLabel+"="+earmark.ComponentEffectiveConfig),
		s.kubectl("", "annotate", "nodes", "--all", names.Record+"-", names.Held+"-"))...)
	return s.steps
}
