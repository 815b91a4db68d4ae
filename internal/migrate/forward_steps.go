package migrate

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"earmark.dev/earmark/internal/cluster"
)

const (
	release       = "earmark"
	defaultChart  = "charts/earmark"
	valuesFile    = "earmark-values.yaml"
	nfdValuesFile = "nfd-values.yaml"
)

// forwardSteps keeps one invariant: no program writes Nodes from the moment that NFD's master stops
// until every agent has reported, and the result has been looked at.
func forwardSteps(c *conversion, o Options) []Step {
	s, i, chart := &script{Options: o}, c.install, cmp.Or(o.Chart, defaultChart)
	save := []string{s.again("--print-values") + " > " + valuesFile}
	if _, ok := c.crds[cluster.NodeFeatureRule.CRDName()]; ok {
		save = append(save, s.kubectl("", "get", cluster.NodeFeatureRule.CRDName(), "-o", "yaml")+" > nfd-rules.yaml")
	}
	if i.Release.Name != "" {
		save = append(save, s.helm(i.Release.Namespace, "get", "values", i.Release.Name, "-o", "yaml")+" > "+nfdValuesFile)
	}
	s.add("Save Earmark's values, and what you need to go back. If a GitOps tool manages NFD, suspend it now.", save...)
	s.add("Apply Earmark's CRDs. Rules and NodeFeatures stay as they are.",
		s.kubectl("", "apply", "--server-side", "--force-conflicts", "-f", path.Join(chart, "crds")))
	s.add("Prepare Earmark's namespace. The agent mounts host folders, which Pod Security must allow.", prepareNamespace(s, c)...)

	if s.add("Stop NFD's operator, or it starts the master again.", s.stop(i.operators)...); i.Method == Operator && len(i.operators) == 0 {
		s.byHand("Stop NFD's operator, or it starts the master again. Its Deployment was not found.")
	}
	s.add("Stop NFD's master and collector. The Nodes keep what they have.", s.stop(i.all(master, collector))...)
	s.add("Stop NFD's topology updater, as Earmark's exporter writes the same objects.", s.stop(i.all(updater))...)
	var leftovers []string
	for _, w := range i.all(worker) {
		if w.Namespace != o.Namespace {
			// Other vendors' NodeFeatures may share the namespace. Only a worker's is named after its Node.
			leftovers = append(leftovers, s.kubectl("", "get", "nodes", "-o", "name")+" | cut -d/ -f2 | xargs -r "+
				s.kubectl(w.Namespace, "delete", "--ignore-not-found", "--wait=false", cluster.NodeFeature.CRDName()))
		}
	}
	switch {
	case i.Namespace == o.Namespace:
		s.add("Stop NFD's workers, as in one namespace they and the agents write the same objects.", s.stop(i.all(worker))...)
	case c.settings.Config.Restrictions.DenyNodeFeatureLabels:
		s.add("Stop NFD's workers and delete their NodeFeatures, whose labels Earmark would refuse.", append(s.stop(i.all(worker)), leftovers...)...)
		leftovers = nil
	}

	install := []string{"upgrade", "--install", release, chart, "-f", valuesFile, "--wait", patience}
	s.add("Start Earmark's agents, without the controller.",
		s.helm(o.Namespace, append(install, "--set", "master.enable=false")...),
		s.kubectl(o.Namespace, "rollout", "status", "daemonset/"+release+"-agent", patience))
	s.add("See what would change, now from the agents' own reports. Go on only if you accept it.", s.again())
	if c.underway() {
		s.steps = nil // All of those have been taken.
	}
	s.add("Start Earmark's controller.", s.helm(o.Namespace, install...))
	removeNFD(s, c)
	s.add("Delete the NodeFeatures that NFD's workers have left.", leftovers...)
	return s.steps
}

func prepareNamespace(s *script, c *conversion) []string {
	label := []string{"label", "--overwrite", "namespace", c.namespace, "pod-security.kubernetes.io/enforce=privileged"}
	for _, key := range slices.Sorted(maps.Keys(c.namespaceLabels)) {
		label = append(label, key+"="+c.namespaceLabels[key])
	}
	commands := []string{
		s.kubectl("", "create", "namespace", c.namespace, "--dry-run=client", "-o", "yaml") + " | " + s.kubectl("", "apply", "--server-side", "-f", "-"),
		s.kubectl("", label...),
	}
	for _, from := range c.copies {
		if _, exists := c.configMaps[from]; exists && from[0] != c.namespace {
			commands = append(commands, strings.Join([]string{
				s.kubectl(from[0], "get", "configmap", from[1], "-o", "yaml"),
				s.kubectl("", "patch", "--local", "-f", "-", "-o", "yaml", "--type=json", "-p", `[{"op":"replace","path":"/metadata","value":{"name":"`+from[1]+`"}}]`),
				s.kubectl(c.namespace, "apply", "-f", "-"),
			}, " | "))
		}
	}
	return commands
}

func removeNFD(s *script, c *conversion) {
	i := c.install
	var remove []string
	for _, w := range i.Workloads {
		remove = append(remove, s.kubectl(w.Namespace, "delete", "--ignore-not-found", w.ref()))
	}
	switch crds := c.crdsOf(i.Release); {
	case i.Method == Helm && len(crds) == 0:
		s.add("Uninstall NFD, without the hook that prunes the Nodes.", s.helm(i.Release.Namespace, "uninstall", i.Release.Name, "--no-hooks"))
	case i.Method == Helm:
		s.add("Delete NFD's workloads, and make Helm forget the release, since uninstalling it would delete CRDs.",
			append(remove, s.kubectl(i.Release.Namespace, "delete", "secret", "-l", "owner=helm,name="+i.Release.Name))...)
	case i.Method == Subchart:
		if len(crds) > 0 {
			s.add("Keep the CRDs through the next step.", s.kubectl("", slices.Concat([]string{"annotate", "--overwrite", "crd"}, crds, []string{"helm.sh/resource-policy=keep"})...))
		}
		s.byHand("Switch the subchart off, by upgrading the release with the chart that it has now, %s. In NVIDIA's charts the value is nfd.enabled: %s",
			i.Parent, s.helm(i.Release.Namespace, "upgrade", i.Release.Name, "CHART", "--version", "VERSION", "--reuse-values", "--set", "nfd.enabled=false"))
	case i.Method == Operator:
		s.add("Delete the operator's object, and with it NFD's workloads. Its finalizer goes first, as that may prune the Nodes.",
			s.kubectl(i.Namespace, "patch", i.Object, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`), s.kubectl(i.Namespace, "delete", i.Object))
	default:
		s.add("Delete NFD's workloads by name. Its RBAC and ConfigMaps may follow, but never its CRDs.", remove...)
	}
}

// noteTraps names the ways in which leaving the steps would cost labels.
func (c *conversion) noteTraps() {
	i := c.install
	c.note("NFD's master must stop before Earmark's agents start. It reads every namespace, and would take their compact NodeFeatures for the whole.")
	c.note("Deleting NFD's worker DaemonSet deletes its NodeFeatures, and a master that still runs then removes the labels.")
	switch i.Method {
	case Helm:
		c.note("helm uninstall %s prunes every Node by default, Earmark's keys too. Always add --no-hooks.", i.Release.Name)
	case Subchart:
		c.note("Until the subchart is off, helm uninstall %s prunes every Node, and an upgrade can start NFD's master again.", i.Release.Name)
	case Operator:
		c.note("With prunerOnDelete, deleting %s while the operator runs prunes every Node. Deleting the operator's manifests deletes the shared CRDs, and with them all rules.", i.Object)
	case Manifests:
		c.note("kubectl delete -k or -f on NFD's manifests, like a GitOps tool's pruning, deletes the shared CRDs, and with them all rules. A rendered chart's prune hook strips every Node.")
	}
	if crds := c.crdsOf(i.Release); len(crds) > 0 {
		c.note("The release %s owns %s. Uninstalling it deletes all such objects.", i.Release.Name, strings.Join(crds, ", "))
	}
	if c.settings.Config.Restrictions.DenyNodeFeatureLabels && c.namespace != i.Namespace {
		c.note("With restrictions.denyNodeFeatureLabels, Earmark in namespace %s refuses the labels of NFD's workers in %s. The steps remove those first.", c.namespace, i.Namespace)
	}
	if strings.Contains(i.Object, openShiftGroup) {
		c.note("On OpenShift, OLM restarts a stopped operator, so remove its Subscription and ClusterServiceVersion instead. The agent's account needs an SCC that allows hostPath volumes.")
	}
	if len(c.openShiftRules) > 0 {
		c.block("Earmark does not read the API group %s. Move these rules to nfd.k8s-sigs.io/v1alpha1 first: %s.", openShiftGroup, strings.Join(c.openShiftRules, ", "))
	}
	for _, other := range c.installs {
		if w := other.first(master); other != i && w != nil && w.replicas > 0 {
			c.block("Another master, %s, would read the agents' NodeFeatures too. Stop it, or keep it from namespace %s with its nodeFeatureNamespaceSelector.", w, c.namespace)
		}
	}
}
