package capacity

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/ledger"
	"earmark.dev/earmark/internal/nodeplan"
	"earmark.dev/earmark/internal/testenv/management"
)

type pool struct {
	t   *testing.T
	md  *clusterv1.MachineDeployment
	set *clusterv1.MachineSet
	now time.Time
}

func newPool(t *testing.T) *pool {
	md := management.NewDeployment(&clusterv1.Cluster{}, "gpu")
	md.UID, md.Annotations[v1alpha1.ScaleFromZeroAnnotation] = "uid", "true"
	return &pool{t, md, management.NewSet(md, "gpu-1"), time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
}

// member has a Node to which the controller has given these labels and taints.
func (p *pool) member(name, entries string, memory ledger.Memory) Member {
	node := management.NewNode(name)
	desired := nodeplan.Desired{Ledger: func(owned nodeplan.Ownership) []nodeplan.Entry {
		return ledger.NamesFor("").Entries(ledger.Ledger{Owned: owned, Memory: memory}, nil, "")
	}}
	for entry := range strings.FieldsSeq(entries) {
		rest, _, isTaint := strings.Cut(entry, ":")
		_, value, _ := strings.Cut(rest, "=")
		want := nodeplan.Want{Key: nodeplan.Key{Name: keyOf(entry)}, Value: nodeplan.Value{Text: value}}
		if isTaint {
			want.Kind = nodeplan.Taint
		}
		desired.Wants = append(desired.Wants, want)
	}
	node = nodeplan.Plan(node, desired).Apply(node, p.now)
	m := management.Join(management.NewMachine(&clusterv1.Cluster{}, name), p.set)
	return Member{m, p.set, func() *corev1.Node { return node }}
}

func (p *pool) discovered(name, entries string) Member {
	return p.member(name, entries, ledger.Memory{Reported: true})
}

func (p *pool) expect(labels, taints string, members ...Member) {
	p.t.Helper()
	for range 2 {
		var err error
		if p.md.Annotations, err = Decide(p.md, members, p.now); err != nil {
			p.t.Fatal(err)
		}
		if a := p.md.Annotations; a[LabelsAnnotation] != labels || a[TaintsAnnotation] != taints {
			p.t.Fatalf("labels %q and taints %q, want %q and %q", a[LabelsAnnotation], a[TaintsAnnotation], labels, taints)
		}
	}
}

func TestLearnsWhatAllNodesHaveAndKeepsItAtZero(t *testing.T) {
	p := newPool(t)
	p.expect("", "")
	a := p.discovered("node-a", "x.io/gpu=h100 x.io/bios=1 x.io/nic=true gpu=true:NoSchedule bad:NoExecute")
	b := p.discovered("node-b", "x.io/gpu=h100 x.io/bios=2 gpu=true:NoSchedule")
	p.expect("x.io/gpu=h100", "gpu=true:NoSchedule", a, b)
	p.expect("x.io/gpu=h100", "gpu=true:NoSchedule", a)
	p.expect("x.io/gpu=h100", "gpu=true:NoSchedule")
	p.expect("x.io/bios=1,x.io/gpu=h100", "", a, p.discovered("node-c", "x.io/gpu=h100 x.io/bios=1"))
}

func TestOneNodeDoesNotTeachItsIdentity(t *testing.T) {
	p := newPool(t)
	p.expect("x.io/machine-type=big", "", p.discovered("node-a", "x.io/machine-type=big x.io/dmi.serial=7 x.io/asset_tag=9 x.io/bmc=node-a-bmc"))
}

func TestWhoIsNotLearnedFrom(t *testing.T) {
	for name, edit := range map[string]func(*pool, *Member){
		"not reported": func(p *pool, m *Member) { *m = p.member("b", "x.io/vendor=1", ledger.Memory{}) },
		"held": func(p *pool, m *Member) {
			*m = p.member("b", "x.io/gpu=old", ledger.Memory{Reported: true, HeldSince: p.now})
		},
		"undiscovered": func(_ *pool, m *Member) { m.Node().Spec.Taints = []corev1.Taint{{Key: v1alpha1.UndiscoveredTaint}} },
		"no Node":      func(_ *pool, m *Member) { m.Node = func() *corev1.Node { return nil } },
		"deleting":     func(_ *pool, m *Member) { m.Machine.DeletionTimestamp = &metav1.Time{} },
		"another pool": func(_ *pool, m *Member) { m.Machine.Labels[clusterv1.MachineDeploymentNameLabel] = "other" },
		"old template": func(_ *pool, m *Member) { m.Set = m.Set.DeepCopy(); m.Set.Spec.Template.Spec.Version = "v1.30.0" },
	} {
		t.Run(name, func(t *testing.T) {
			p := newPool(t)
			odd := p.discovered("b", "x.io/gpu=other")
			edit(p, &odd)
			p.expect("", "", odd)
			p.expect("x.io/gpu=h100", "", p.discovered("node-a", "x.io/gpu=h100"), odd)
		})
	}
}

func TestLearnsFromNFDAndFromExtraKeys(t *testing.T) {
	p := newPool(t)
	m := p.discovered("node-a", "feature.node.kubernetes.io/pci-10de.present=true")
	delete(m.Node().Annotations, v1alpha1.RecordAnnotation)
	m.Node().Labels["rack"], m.Node().Annotations[v1alpha1.MachineRecordAnnotation] = "7", `{"v":1,"machine":"ns/a","labels":{"rack":"^rack$"}}`
	p.expect("feature.node.kubernetes.io/pci-10de.present=true,rack=7", "", m)
}

func TestUsersEntriesStay(t *testing.T) {
	p := newPool(t)
	p.md.Annotations[LabelsAnnotation] = "team=ml, x.io/gpu=mine,x.io/nic=true"
	p.expect("team=ml, x.io/gpu=mine,x.io/nic=true", "")
	p.expect("team=ml,x.io/gpu=mine,x.io/nic=true,x.io/ssd=true", "t:NoSchedule", p.discovered("node-a", "x.io/gpu=h100 x.io/nic=true x.io/ssd=true t:NoSchedule"))

	// What was learned comes back when the user applies their manifest again.
	p.md.Annotations[LabelsAnnotation] = "x.io/nic=true"
	p.expect("x.io/nic=true,x.io/gpu=h100,x.io/ssd=true", "t:NoSchedule")

	delete(p.md.Annotations, v1alpha1.ScaleFromZeroAnnotation)
	p.expect("x.io/nic=true", "")
	if len(p.md.Annotations) != 1 {
		t.Errorf("left after opting out: %v", p.md.Annotations)
	}
}

func TestTemplateChangeDropsWhatWasLearned(t *testing.T) {
	for _, ownedBySet := range []bool{true, false} {
		p := newPool(t)
		p.md.Annotations[LabelsAnnotation] = "team=ml"
		member := func(entries string) Member {
			m := p.discovered("node-a", entries)
			if m.Machine.CreationTimestamp.Time = p.now; !ownedBySet {
				m.Set = nil
			}
			return m
		}
		old := member("x.io/gpu=a100")
		p.expect("team=ml,x.io/gpu=a100", "", old)
		p.md.Spec.Template.Spec.MinReadySeconds = new(int32(5))
		p.expect("team=ml,x.io/gpu=a100", "")
		p.md.Spec.Template.Spec.InfrastructureRef.Name = "bigger"
		p.expect("team=ml", "", old)
		p.set, p.now = management.NewSet(p.md, "gpu-2"), p.now.Add(time.Minute)
		p.expect("team=ml,x.io/gpu=h100", "", old, member("x.io/gpu=h100"))
	}
}

func TestLabelsFromTheTemplateFollowItAtZero(t *testing.T) {
	p := newPool(t)
	template := p.md.Spec.Template.Labels
	template["team"], template["tier"], template["x.io/gpu"] = "ml", "gold", "not-synced"
	node := p.discovered("node-a", "team=ml tier=gold x.io/gpu=h100")
	p.expect("team=ml,tier=gold,x.io/gpu=h100", "", node)
	template["team"] = "web"
	delete(template, "tier")
	p.expect("team=web,x.io/gpu=h100", "", node)
	template["team"] = "data"
	p.expect("team=data,x.io/gpu=h100", "")
}

func TestRefusals(t *testing.T) {
	for want, edit := range map[string]func(*clusterv1.MachineDeployment){
		`"on" is neither`: func(md *clusterv1.MachineDeployment) { md.Annotations[v1alpha1.ScaleFromZeroAnnotation] = "on" },
		"start afresh":    func(md *clusterv1.MachineDeployment) { md.Annotations[v1alpha1.LearnedAnnotation] = "{" },
		"would undo": func(md *clusterv1.MachineDeployment) {
			md.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "capi-topology", FieldsV1: metav1.NewFieldsV1(`{"f:` + LabelsAnnotation + `":{}}`)}}
		},
	} {
		p := newPool(t)
		edit(p.md)
		if _, err := Decide(p.md, []Member{p.discovered("node-a", "x.io/gpu=h100")}, p.now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
