package syncpolicy

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/testenv/management"
)

const (
	absent         = "<absent>"
	labelList      = "annotation cluster.x-k8s.io/labels-from-machine"
	annotationList = "annotation cluster.x-k8s.io/annotations-from-machine"
	taintList      = "annotation cluster.x-k8s.io/taints-from-machine"
	uninitialized  = "taint node.cluster.x-k8s.io/uninitialized:NoSchedule"
	outdated       = "taint node.cluster.x-k8s.io/outdated-revision:PreferNoSchedule"
	interruptible  = "label cluster.x-k8s.io/interruptible"
)

// pair is a Machine and its Node.
type pair struct {
	t        *testing.T
	settings Settings
	cluster  *clusterv1.Cluster
	machine  *clusterv1.Machine
	node     *corev1.Node
	facts    Facts
	changes  nodeplan.Changes
}

func newPair(t *testing.T) *pair {
	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "c", Annotations: map[string]string{}}}
	return &pair{t: t, settings: Settings{Taints: true}, cluster: cluster, machine: management.NewMachine(cluster, "m"), node: management.NewNode("m")}
}

func extra(t *testing.T, text string) Extra {
	var p Patterns
	if err := p.Set(text); err != nil {
		t.Fatal(err)
	}
	return Extra{p, p}
}

func (p *pair) sync() Result {
	p.cluster.Annotations[v1alpha1.SyncHistoryAnnotation] = New(p.settings, p.cluster).History(nil)
	result := New(p.settings, p.cluster).Desired(p.machine, p.node, p.facts)
	p.changes = nodeplan.Plan(p.node, result.Desired)
	p.node = p.changes.Apply(p.node, time.Time{})
	return result
}

func (p *pair) syncReports(reasons ...string) {
	p.t.Helper()
	var got []string
	for _, problem := range p.sync().Problems {
		got = append(got, problem.Reason)
	}
	if !slices.Equal(got, reasons) {
		p.t.Errorf("problems = %v, want %v", got, reasons)
	}
}

func (p *pair) expect(key, want string) {
	p.t.Helper()
	kind, name, _ := strings.Cut(key, " ")
	value, present := nodeplan.Read(p.node, nodeplan.Key{Kind: nodeplan.Kind(slices.Index([]string{"label", "annotation", "taint"}, kind)), Name: name})
	if !present {
		value.Text = absent
	}
	if value.Text != want {
		p.t.Errorf("%s = %q, want %q", key, value.Text, want)
	}
}

func taint(key, value string, propagation clusterv1.MachineTaintPropagation) clusterv1.MachineTaint {
	return clusterv1.MachineTaint{Key: key, Value: value, Effect: corev1.TaintEffectNoSchedule, Propagation: propagation}
}

func TestWhichKeysAreSynced(t *testing.T) {
	for key, want := range map[string][2]bool{
		"node-role.kubernetes.io/worker":       {true, false},
		"a.node-role.kubernetes.io/worker":     {false, false},
		"node-restriction.kubernetes.io/x":     {true, false},
		"a.b.node-restriction.kubernetes.io/x": {true, false},
		"node.cluster.x-k8s.io/x":              {true, true},
		"node.cluster.x-k8s.io":                {true, true},
		"a.b.node.cluster.x-k8s.io/x":          {true, true},
		"mynode.cluster.x-k8s.io/x":            {false, false},
		"Node.cluster.x-k8s.io/x":              {false, false},
		"example.com/node.cluster.x-k8s.io":    {false, false},
		"example.com/rack-7":                   {true, true},
	} {
		p := newPair(t)
		p.settings.Extra = extra(t, "none,com/rack")
		p.machine.Labels[key], p.machine.Annotations[key] = "v", "v"
		p.sync()
		if got := [2]bool{p.node.Labels[key] == "v", p.node.Annotations[key] == "v"}; got != want {
			t.Errorf("%s as label and annotation: %v, want %v", key, got, want)
		}
	}
}

func TestIdentityAndTracking(t *testing.T) {
	p := newPair(t)
	p.node.Spec.Taints = []corev1.Taint{clusterv1.NodeUninitializedTaint}
	p.machine.OwnerReferences = []metav1.OwnerReference{{Kind: "Other", Name: "x"}, {Kind: "MachineSet", Name: "set", Controller: new(true)}}
	p.sync()
	want := map[string]string{
		"cluster.x-k8s.io/cluster-name": "c", "cluster.x-k8s.io/cluster-namespace": "ns", "cluster.x-k8s.io/machine": "m",
		"cluster.x-k8s.io/owner-kind": "MachineSet", "cluster.x-k8s.io/owner-name": "set",
		"cluster.x-k8s.io/labels-from-machine": "", "cluster.x-k8s.io/annotations-from-machine": "", "cluster.x-k8s.io/taints-from-machine": "",
		"earmark.dev/machine-record": `{"v":1,"machine":"ns/m","initialTaints":[]}`,
	}
	if diff := cmp.Diff(want, p.node.Annotations); diff != "" {
		t.Error(diff)
	}
	p.expect(uninitialized, absent)

	const a, b, theirs = "node.cluster.x-k8s.io/a", "node.cluster.x-k8s.io/b", "node.cluster.x-k8s.io/theirs"
	p.machine.OwnerReferences = nil
	p.machine.Labels[b], p.machine.Labels[a], p.machine.Annotations[a] = "2", "1", "3"
	p.node.Labels[a], p.node.Labels[theirs] = "other", "x"
	p.sync()
	p.expect("annotation cluster.x-k8s.io/owner-kind", absent)
	p.expect("label "+a, "1")
	p.expect(labelList, a+","+b)
	p.expect(annotationList, a)

	p.machine.Labels, p.machine.Annotations = nil, nil
	p.sync()
	p.expect("label "+a, absent)
	p.expect("annotation "+a, absent)
	p.expect("label "+theirs, "x")
	p.expect(labelList, "")

	// A key that is already equal is recorded at once.
	p.machine.Labels = map[string]string{theirs: "x"}
	p.sync()
	p.expect(labelList, theirs)
}

func TestTrackingAnnotationsAreNotTrusted(t *testing.T) {
	p := newPair(t)
	p.node.Labels["zone"], p.node.Labels["site"], p.node.Annotations["note"] = "a", "b", "c"
	p.node.Spec.Taints = []corev1.Taint{{Key: "node.kubernetes.io/unschedulable", Effect: "NoSchedule"}, {Key: "old", Effect: "NoSchedule"}}
	maps.Copy(p.node.Annotations, map[string]string{
		clusterv1.LabelsFromMachineAnnotation:      "zone",
		clusterv1.AnnotationsFromMachineAnnotation: "note," + clusterv1.MachineAnnotation,
		clusterv1.TaintsFromMachineAnnotation:      "malformed,node.kubernetes.io/unschedulable:NoSchedule,old:NoSchedule",
		v1alpha1.MachineRecordAnnotation:           `{"v":1,"labels":{"site":".*"}}`,
	})
	if ignored := p.sync().Ignored; len(ignored) != 6 {
		t.Errorf("ignored: %v", ignored)
	}
	p.expect("label zone", "a")
	p.expect("label site", "b")
	p.expect("annotation note", "c")
	p.expect("taint node.kubernetes.io/unschedulable:NoSchedule", "")
	p.expect("taint old:NoSchedule", absent)
	p.expect(taintList, "")
}

func TestNoPatternChoosesBookkeeping(t *testing.T) {
	p := newPair(t)
	p.settings.Extra = extra(t, ".*")
	for _, key := range []string{
		corev1.LastAppliedConfigAnnotation, clusterv1.MachineAnnotation, clusterv1.OwnerKindAnnotation, clusterv1.LabelsFromMachineAnnotation,
		v1alpha1.RecordAnnotation, "nfd.node.kubernetes.io/feature-labels", "plain",
	} {
		p.machine.Annotations[key] = "copied"
	}
	p.sync()
	for key, value := range p.node.Annotations {
		if (value == "copied") != (key == "plain") {
			t.Errorf("%s = %s", key, value)
		}
	}
	p.expect(annotationList, "plain")
}

func TestInvalidClusterPatternHoldsItsKeys(t *testing.T) {
	p := newPair(t)
	p.cluster.Annotations[v1alpha1.SyncLabelsAnnotation], p.machine.Labels["rack"] = "^rack$", "7"
	p.sync()
	p.cluster.Annotations[v1alpha1.SyncLabelsAnnotation], p.machine.Labels["node-role.kubernetes.io/gpu"] = "^rack($", ""
	p.sync()
	p.expect("label rack", "7")
	p.expect(labelList, "node-role.kubernetes.io/gpu,rack")
}

func TestTaints(t *testing.T) {
	const always, once = clusterv1.MachineTaintPropagationAlways, clusterv1.MachineTaintPropagationOnInitialization
	p := newPair(t)
	p.machine.Spec.Taints = []clusterv1.MachineTaint{taint("b", "1", always), taint("a", "1", always), taint("c", "1", always), taint("once", "1", once)}
	p.syncReports()
	p.expect("taint once:NoSchedule", "1")
	p.expect(taintList, "a:NoSchedule,b:NoSchedule,c:NoSchedule")

	p.node.Spec.Taints = []corev1.Taint{{Key: "b", Value: "wrong", Effect: "NoSchedule"}, {Key: "c", Value: "1", Effect: "NoSchedule"}, {Key: "a", Effect: "NoExecute"}}
	p.syncReports()
	p.expect("taint a:NoSchedule", "1")
	p.expect("taint b:NoSchedule", "1")
	p.expect("taint once:NoSchedule", absent)

	p.machine.Spec.Taints = []clusterv1.MachineTaint{taint("c", "1", once), taint("late", "", once)}
	p.syncReports("InitialTaintMissed")
	p.expect("taint a:NoSchedule", absent)
	p.expect("taint a:NoExecute", "")
	p.expect("taint c:NoSchedule", "1")
	p.expect("taint late:NoSchedule", absent)
	p.expect(taintList, "")

	for key, refused := range map[string]bool{
		"node.cluster.x-k8s.io/uninitialized": true, "node.cluster.x-k8s.io/outdated-revision": true, "node.kubernetes.io/not-ready": true,
		"node.cloudprovider.kubernetes.io/shutdown": true, "node-role.kubernetes.io/master": true, "node.kubernetes.io/out-of-service": false,
	} {
		p.machine.Spec.Taints = []clusterv1.MachineTaint{taint(key, "", always)}
		if problems := p.sync().Problems; (len(problems) == 1) != refused || (p.node.Annotations[clusterv1.TaintsFromMachineAnnotation] == "") != refused {
			t.Errorf("%s: problems %v, taints %v", key, problems, p.node.Spec.Taints)
		}
	}
}

func TestTaintsSwitchedOffAndOn(t *testing.T) {
	p := newPair(t)
	p.settings.Taints, p.facts.Outdated.Yes = false, true
	p.node.Spec.Taints = []corev1.Taint{clusterv1.NodeUninitializedTaint}
	p.machine.Spec.Taints = []clusterv1.MachineTaint{taint("once", "", clusterv1.MachineTaintPropagationOnInitialization)}
	p.syncReports("TaintsDisabled")
	p.expect(taintList, absent)
	p.expect(uninitialized, absent)
	p.expect(outdated, "")
	p.settings.Taints = true
	p.syncReports("LateInitialTaint")
	p.expect("taint once:NoSchedule", "")
}

func TestUnknownFactsChangeNothing(t *testing.T) {
	p := newPair(t)
	p.facts = Facts{Fact{Yes: true}, Fact{Yes: true}}
	p.syncReports()
	p.expect(labelList, clusterv1.InterruptibleLabel)
	p.facts, p.machine.Labels["node.cluster.x-k8s.io/a"] = Facts{Fact{Unknown: "?"}, Fact{Unknown: "?"}}, "1"
	p.syncReports("InfrastructureUnknown", "RevisionUnknown")
	p.expect(interruptible, "")
	p.expect(outdated, "")
	p.expect("label node.cluster.x-k8s.io/a", "1")
	p.facts = Facts{}
	p.syncReports()
	p.expect(interruptible, absent)
	p.expect(outdated, absent)
}

func TestOutdated(t *testing.T) {
	for _, test := range []struct {
		set, deployment string
		yes, unknown    bool
	}{
		{"9", "10", true, false}, {"2", "2", false, false}, {"3", "2", false, false}, {"", "1", true, false}, {"", "", false, false},
		{"x", "1", false, true}, {"missing", "1", false, true}, {"1", "missing", false, true}, {"unlabelled", "5", false, false},
	} {
		p := newPair(t)
		md := management.NewDeployment(p.cluster, "md")
		ms := management.NewSet(md, "ms")
		management.Join(p.machine, ms)
		ms.Annotations[clusterv1.RevisionAnnotation], md.Annotations[clusterv1.RevisionAnnotation] = test.set, test.deployment
		switch {
		case test.set == "missing":
			ms = nil
		case test.deployment == "missing":
			md = nil
		case test.set == "unlabelled":
			ms.Labels = nil
		}
		got := Outdated(p.machine, func(string) *clusterv1.MachineSet { return ms }, func(string) *clusterv1.MachineDeployment { return md })
		if got.Yes != test.yes || (got.Unknown != "") != test.unknown {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}

func TestBesideTheManager(t *testing.T) {
	p := newPair(t)
	p.settings = Settings{Beside: true, Taints: true, Extra: extra(t, ".*"), Theirs: extra(t, "^pool$,cluster-name")}
	p.facts.Outdated.Yes, p.machine.Spec.Taints = true, []clusterv1.MachineTaint{taint("a", "", clusterv1.MachineTaintPropagationAlways)}
	maps.Copy(p.machine.Labels, map[string]string{"rack": "7", "tracked": "new", "node.cluster.x-k8s.io/a": "1", clusterv1.InterruptibleLabel: ""})
	p.node.Labels["tracked"], p.node.Annotations[clusterv1.LabelsFromMachineAnnotation] = "old", "tracked"
	p.node.Spec.Taints = []corev1.Taint{clusterv1.NodeUninitializedTaint, {Key: v1alpha1.UnsyncedTaint, Effect: "NoSchedule"}}
	p.sync()
	var changed []string
	for _, c := range p.changes.List {
		changed = append(changed, c.String())
	}
	if diff := cmp.Diff([]string{"label rack", "taint earmark.dev/machine-unsynced:NoSchedule", "annotation earmark.dev/machine-record"}, changed); diff != "" {
		t.Error(diff)
	}

	// Once the manager takes a key, Earmark lets go of it, and does not remove it.
	p.node.Annotations[clusterv1.LabelsFromMachineAnnotation] = "rack,tracked"
	delete(p.machine.Labels, "rack")
	p.sync()
	p.expect("label rack", "7")
	p.expect("annotation "+v1alpha1.MachineRecordAnnotation, absent)
}

func TestOrigins(t *testing.T) {
	p := newPair(t)
	if got := Origins(p.node); got != nil {
		t.Errorf("a Node of no Machine has origins: %v", got)
	}
	p.settings.Extra = extra(t, "^rack$")
	p.machine.Labels["rack"], p.machine.Annotations["node.cluster.x-k8s.io/a"] = "7", "1"
	p.machine.Spec.Taints = []clusterv1.MachineTaint{taint("t", "", "Always"), taint("once", "", "OnInitialization")}
	p.sync()
	var got []string
	for _, o := range Origins(p.node) {
		got = append(got, o.String()+" from "+o.Machine+": "+o.Why)
	}
	if diff := cmp.Diff([]string{
		"label rack from ns/m: matches the pattern ^rack$",
		"annotation cluster.x-k8s.io/cluster-name from ns/m: identifies the Machine",
		"annotation cluster.x-k8s.io/cluster-namespace from ns/m: identifies the Machine",
		"annotation cluster.x-k8s.io/machine from ns/m: identifies the Machine",
		"annotation node.cluster.x-k8s.io/a from ns/m: in a domain that is always synced",
		"taint once:NoSchedule from ns/m: in spec.taints, applied once",
		"taint t:NoSchedule from ns/m: in spec.taints",
	}, got); diff != "" {
		t.Error(diff)
	}
}

// After any edits to the Machine and the policy, one sync leaves exactly the chosen keys, and a second does nothing.
func TestOneSyncSettles(t *testing.T) {
	keys := []string{"rack", "row", "node.cluster.x-k8s.io/a", "node-role.kubernetes.io/b"}
	rapid.Check(t, func(r *rapid.T) {
		p := newPair(t)
		p.settings.Beside = rapid.Bool().Draw(r, "beside")
		for range rapid.IntRange(1, 6).Draw(r, "steps") {
			pattern := rapid.SampledFrom([]string{"", "^rack$", "^r"}).Draw(r, "pattern")
			p.cluster.Annotations[v1alpha1.SyncLabelsAnnotation] = pattern
			p.machine.Labels = rapid.MapOfN(rapid.SampledFrom(keys), rapid.SampledFrom([]string{"", "1"}), 0, 3).Draw(r, "labels")
			p.sync()
			want := map[string]string{corev1.LabelHostname: "m"}
			for key, value := range p.machine.Labels {
				if key == "rack" && pattern != "" || key == "row" && pattern == "^r" || strings.HasPrefix(key, "node") && !p.settings.Beside {
					want[key] = value
				}
			}
			if p.sync(); len(p.changes.List) > 0 || !maps.Equal(want, p.node.Labels) {
				r.Fatalf("labels %v, want %v; a second sync changes %v", p.node.Labels, want, p.changes.List)
			}
		}
	})
}
