// Package oracle_test compares Earmark with a running NFD.
package oracle_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	nfdapi "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/internal/testenv/repo"
)

// last names the rule and the group that every node matches, and whose outputs show that a node is finished.
const last = "example.com/zzz"

// scene is what both programs are given.
type scene struct {
	rules  map[string]nfd.NodeFeatureRuleSpec
	groups map[string]nfd.NodeFeatureGroupSpec
	nodes  map[string]feature.Map
	// noTaints is for rules with errors. NFD's labels then vary from pass to pass, and it writes taints only in a
	// pass that changes no label.
	noTaints bool
}

// facts is what a program wrote: by node, "label key" and the like to the value. Groups count as "group name".
type facts map[string]map[string]string

// side is one program with its own cluster.
type side struct {
	*testenv.Cluster
	program string
	args    []string
}

func startSides(t *testing.T) (theirs, ours side) {
	master := repo.NFD(t, "nfd-master")
	testenv.SkipUnlessIsolated(t, "compare-rules")
	theirs = side{Cluster: testenv.Start(t, testenv.Options{}), program: master}
	theirs.InstallCRDs(t, repo.NFD(t, "crds"))
	theirs.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+testenv.Namespace+"}}")
	theirs.args = []string{"-kubeconfig", theirs.Kubeconfig, "-feature-gates", "NodeFeatureGroupAPI=true", "-nfd-api-parallelism", "100"}

	ours = side{Cluster: testenv.Start(t, testenv.Options{}), program: testenv.Build(t, "earmark")}
	ours.InstallCRDs(t)
	ours.InstallChart(t)
	ours.args = []string{"controller", "-kubeconfig", ours.As(t, "controller").Kubeconfig}
	return theirs, ours
}

// start replaces the cluster's content with the scene, and runs the program.
func (s side) start(t *testing.T, sc scene) *testenv.Process {
	for _, kind := range []client.Object{&corev1.Node{}, &nfdapi.NodeFeatureRule{}, &nfdapi.NodeFeature{}, &nfdapi.NodeFeatureGroup{}} {
		testenv.Must(t, s.Client.DeleteAllOf(t.Context(), kind, client.InNamespace(testenv.Namespace)))
	}
	create := func(o client.Object) { testenv.Must(t, s.Client.Create(t.Context(), o)) }
	rules := map[string]nfd.NodeFeatureRuleSpec{"zzz": {Rules: []nfd.Rule{{
		Name: "zzz", Labels: map[string]string{last: "1"}, ExtendedResources: map[string]string{last: "1"},
		Taints: []corev1.Taint{{Key: last, Effect: corev1.TaintEffectNoSchedule}},
	}}}}
	maps.Copy(rules, sc.rules)
	for name, spec := range rules {
		create(&nfdapi.NodeFeatureRule{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec})
	}
	for name, spec := range sc.groups {
		create(&nfdapi.NodeFeatureGroup{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: testenv.Namespace}, Spec: spec})
	}
	var anyNode string
	for name, features := range sc.nodes {
		anyNode = name
		// NFD cannot patch a Node that lacks these maps, which a kubelet always fills.
		filled := map[string]string{"example.com/kubelet": "true"}
		create(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: filled, Annotations: maps.Clone(filled)},
			Status:     corev1.NodeStatus{Capacity: corev1.ResourceList{corev1.ResourceCPU: {}}},
		})
		features = maps.Clone(features)
		features["system.name"] = feature.Attributes(map[string]string{"nodename": name})
		create(&nfdapi.NodeFeature{
			ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: testenv.Namespace, Labels: map[string]string{nfd.NodeFeatureObjNodeNameLabel: name}},
			Spec:       nfdapi.NodeFeatureSpec{Features: features.NFD()},
		})
	}
	args := slices.Concat(s.args, []string{"-enable-taints=" + strconv.FormatBool(!sc.noTaints), "-config", t.TempDir() + "/none", "-port", strconv.Itoa(testenv.FreePort(t))})
	return testenv.Run(t, s.program, args, "KUBERNETES_NAMESPACE="+testenv.Namespace, "NODE_NAME="+anyNode)
}

// read fails until every node is finished.
func (s side) read(t *testing.T, sc scene) (facts, error) {
	var nodes corev1.NodeList
	var groups nfdapi.NodeFeatureGroupList
	testenv.Must(t, s.Client.List(t.Context(), &nodes))
	testenv.Must(t, s.Client.List(t.Context(), &groups))
	all := facts{}
	for _, node := range nodes.Items {
		f := factsOf(&node)
		_, tainted := f["taint "+last+":NoSchedule"]
		if f["label "+last] == "" || f["resource "+last] == "" || !sc.noTaints && (!tainted || f["annotation "+nfd.NodeTaintsAnnotation] == "") {
			return nil, fmt.Errorf("%s has not finished %s", s.program, node.Name)
		}
		all[node.Name] = f
	}
	for _, group := range groups.Items {
		if len(group.Status.Nodes) == 0 {
			return nil, fmt.Errorf("%s has not finished the group %s", s.program, group.Name)
		}
		for _, member := range group.Status.Nodes {
			all[member.Name]["group "+group.Name] = "member"
		}
	}
	return all, nil
}

func factsOf(node *corev1.Node) map[string]string {
	f := map[string]string{}
	for key, value := range node.Labels {
		f["label "+key] = value
	}
	for key, value := range node.Annotations {
		if !strings.HasPrefix(key, v1alpha1.Group+"/") {
			f["annotation "+key] = value
		}
	}
	for _, taint := range node.Spec.Taints {
		f["taint "+taint.Key+":"+string(taint.Effect)] = taint.Value
	}
	for name, quantity := range node.Status.Capacity {
		f["resource "+string(name)] = quantity.String()
	}
	return f
}

// difference is a key on which the programs disagree. A nil value is a key that is not there.
type difference struct {
	node, key    string
	theirs, ours *string
}

func (d difference) String() string {
	show := func(v *string) string {
		if v == nil {
			return "nothing"
		}
		return fmt.Sprintf("%.300q", *v)
	}
	return fmt.Sprintf("node %s, %s: NFD has %s, Earmark %s", d.node, d.key, show(d.theirs), show(d.ours))
}

// play runs a scene on both sides. It returns what Earmark wrote, and where NFD wrote otherwise.
// Each group must have a member, as an empty one cannot be told from one that is not yet finished.
func play(t *testing.T, theirs, ours side, sc scene) (facts, []difference) {
	for _, s := range []side{theirs, ours} {
		defer s.start(t, sc).Kill()
	}
	var want, got facts
	testenv.Eventually(t, func() (err error) { want, err = theirs.read(t, sc); return err })
	testenv.Eventually(t, func() (err error) { got, err = ours.read(t, sc); return err })
	var differences []difference
	for _, node := range slices.Sorted(maps.Keys(sc.nodes)) {
		both := maps.Clone(want[node])
		maps.Copy(both, got[node])
		for _, key := range slices.Sorted(maps.Keys(both)) {
			d := difference{node: node, key: key}
			if v, ok := want[node][key]; ok {
				d.theirs = &v
			}
			if v, ok := got[node][key]; ok {
				d.ours = &v
			}
			if d.theirs == nil || d.ours == nil || *d.theirs != *d.ours {
				differences = append(differences, d)
			}
		}
	}
	return got, differences
}

func (f facts) count() (n int) {
	for _, keys := range f {
		n += len(keys)
	}
	return n
}

func report(t *testing.T, differences []difference, detail func(difference) string) {
	t.Helper()
	for _, d := range differences[:min(len(differences), 8)] {
		t.Errorf("%s%s", d, detail(d))
	}
	if len(differences) > 0 {
		t.Errorf("%d differences in all", len(differences))
	}
}
