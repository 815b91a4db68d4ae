package syncpolicy

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"earmark.dev/earmark/api/v1alpha1"
	"earmark.dev/earmark/internal/machines/capi"
	"earmark.dev/earmark/internal/nodeplan"
)

// Fact is a yes, a no, or the reason that nobody could tell.
type Fact struct {
	Yes     bool
	Unknown string
}

// Facts is what other objects say of a Machine.
type Facts struct {
	Interruptible, Outdated Fact
}

// Result is the outcome for one Node.
type Result struct {
	nodeplan.Desired
	// Problems are the parts that were skipped.
	Problems []capi.Notice
	// Ignored lists entries of the tracking annotations that were not believed. They leave the tracking, and delete nothing.
	Ignored []string
}

// Desired is what the Machine wants of its Node.
func (p *Policy) Desired(m *clusterv1.Machine, node *corev1.Node, facts Facts) Result {
	var out Result
	theirs := listed(node)
	leave := func(key nodeplan.Key) bool {
		_, tracked := theirs[key]
		return p.Beside && (tracked || clusterAPIs(key) || p.Theirs.match(key) != "")
	}

	out.Owned = nodeplan.Ownership{}
	for _, key := range slices.SortedFunc(maps.Keys(p.tracked(node)), nodeplan.Key.Compare) {
		switch {
		case leave(key) || key.Kind == nodeplan.Taint && !p.Taints:
		case p.covers(key):
			out.Owned[key] = nodeplan.Claim{}
			if p.broken && !clusterAPIs(key) && p.Extra.match(key) == "" {
				out.Keep = append(out.Keep, key)
			}
		default:
			out.Ignored = append(out.Ignored, key.String())
		}
	}
	for kind, values := range [...]map[string]string{nodeplan.Label: m.Labels, nodeplan.Annotation: m.Annotations} {
		for _, name := range slices.Sorted(maps.Keys(values)) {
			key := nodeplan.Key{Kind: nodeplan.Kind(kind), Name: name}
			if (standard(key) || !clusterAPIs(key) && p.Extra.match(key) != "") && !leave(key) {
				out.want(key, values[name])
			}
		}
	}
	out.Drop = []nodeplan.Key{nodeplan.TaintKey(corev1.Taint{Key: v1alpha1.UnsyncedTaint, Effect: corev1.TaintEffectNoSchedule})}

	r := record{Version: recordVersion, Machine: m.Namespace + "/" + m.Name}
	if old := readRecord(node); old.Machine == r.Machine {
		r.InitialTaints = old.InitialTaints
	}
	if !p.Beside {
		out.identify(m)
		out.applyFacts(facts)
		out.Drop = append(out.Drop, nodeplan.TaintKey(clusterv1.NodeUninitializedTaint))
		if p.Taints {
			out.taint(m, node, &r)
		} else if len(m.Spec.Taints) > 0 {
			out.report("TaintsDisabled", "spec.taints: ignored, because -machine-taints is off")
		}
	}
	out.Ledger = func(owned nodeplan.Ownership) []nodeplan.Entry { return p.ledger(r, owned) }
	return out
}

// clusterAPIs reports whether a key is synced with no need of a pattern.
func clusterAPIs(key nodeplan.Key) bool {
	return key.Kind == nodeplan.Taint || standard(key) || key == label(clusterv1.InterruptibleLabel)
}

// pattern is the current or former pattern that chooses the key, or "".
func (p *Policy) pattern(key nodeplan.Key) string {
	return cmp.Or(p.Extra.match(key), p.recorded.match(key))
}

// covers reports whether a sync could have set the key.
func (p *Policy) covers(key nodeplan.Key) bool {
	if key.Kind != nodeplan.Taint {
		return clusterAPIs(key) || p.pattern(key) != ""
	}
	taint := key.AsTaint("")
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	return !reserved(taint.Key) && slices.Contains(effects, taint.Effect)
}

func (r *Result) want(key nodeplan.Key, text string) {
	r.Wants = append(r.Wants, nodeplan.Want{Key: key, Value: nodeplan.Value{Text: text}, Overwrite: true, Adopt: true})
}

func (r *Result) wantUntracked(key nodeplan.Key, text string) {
	r.want(key, text)
	r.Wants[len(r.Wants)-1].Untracked = true
}

func (r *Result) report(reason, format string, args ...any) {
	r.Problems = append(r.Problems, capi.Noticef(reason, format, args...))
}

func (r *Result) identify(m *clusterv1.Machine) {
	r.wantUntracked(annotation(clusterv1.ClusterNameAnnotation), m.Spec.ClusterName)
	r.wantUntracked(annotation(clusterv1.ClusterNamespaceAnnotation), m.Namespace)
	r.wantUntracked(annotation(clusterv1.MachineAnnotation), m.Name)
	if owner := metav1.GetControllerOfNoCopy(m); owner != nil {
		r.wantUntracked(annotation(clusterv1.OwnerKindAnnotation), owner.Kind)
		r.wantUntracked(annotation(clusterv1.OwnerNameAnnotation), owner.Name)
	} else {
		r.Drop = append(r.Drop, annotation(clusterv1.OwnerKindAnnotation), annotation(clusterv1.OwnerNameAnnotation))
	}
}

func (r *Result) applyFacts(facts Facts) {
	switch key := label(clusterv1.InterruptibleLabel); {
	case facts.Interruptible.Unknown != "":
		r.Keep = append(r.Keep, key)
		r.report("InfrastructureUnknown", "The %s stays as it is: %s", key, facts.Interruptible.Unknown)
	case facts.Interruptible.Yes:
		r.want(key, "")
	}
	switch key := nodeplan.TaintKey(clusterv1.NodeOutdatedRevisionTaint); {
	case facts.Outdated.Unknown != "":
		r.report("RevisionUnknown", "The %s stays as it is: %s", key, facts.Outdated.Unknown)
	case facts.Outdated.Yes:
		r.wantUntracked(key, "")
	default:
		r.Drop = append(r.Drop, key)
	}
}

func (r *Result) taint(m *clusterv1.Machine, node *corev1.Node, rec *record) {
	initialized := capi.Annotated(node, clusterv1.TaintsFromMachineAnnotation)
	if !initialized {
		rec.InitialTaints = []string{}
	}
	for _, t := range m.Spec.Taints {
		key := nodeplan.TaintKey(corev1.Taint{Key: t.Key, Effect: t.Effect})
		_, present := nodeplan.Read(node, key)
		switch {
		case reserved(t.Key):
			r.report("ReservedTaint", "spec.taints: %s is reserved, and is not copied", t.Key)
		case t.Propagation == clusterv1.MachineTaintPropagationAlways:
			r.want(key, t.Value)
		case !initialized:
			r.wantUntracked(key, t.Value)
			rec.InitialTaints = append(rec.InitialTaints, key.Name)
			if capi.Annotated(node, clusterv1.LabelsFromMachineAnnotation) && !present {
				r.report("LateInitialTaint", "spec.taints: %s is applied to a Node that was synced before taints were", key.Name)
			}
		default:
			delete(r.Owned, key)
			switch {
			case rec.InitialTaints == nil || slices.Contains(rec.InitialTaints, key.Name):
			case present:
				rec.InitialTaints = append(rec.InitialTaints, key.Name)
			default:
				r.report("InitialTaintMissed", "spec.taints: %s was added after the Node was initialized, so it is not applied", key.Name)
			}
		}
	}
}

// Outdated tells whether the Machine's MachineSet is behind its MachineDeployment. The lookups return nil for what is missing.
func Outdated(m *clusterv1.Machine, set func(string) *clusterv1.MachineSet, deployment func(string) *clusterv1.MachineDeployment) Fact {
	owner := metav1.GetControllerOfNoCopy(m)
	if !capi.RefersTo(owner, "MachineSet") {
		return Fact{}
	}
	ms := set(owner.Name)
	if ms == nil {
		return Fact{Unknown: "there is no MachineSet " + owner.Name}
	}
	name, ok := ms.Labels[clusterv1.MachineDeploymentNameLabel]
	if !ok {
		return Fact{}
	}
	md := deployment(name)
	if md == nil {
		return Fact{Unknown: "there is no MachineDeployment " + name}
	}
	var revisions [2]int64
	for i, obj := range []metav1.Object{ms, md} {
		var err error
		if revisions[i], err = strconv.ParseInt(cmp.Or(obj.GetAnnotations()[clusterv1.RevisionAnnotation], "0"), 10, 64); err != nil {
			return Fact{Unknown: "the annotation " + clusterv1.RevisionAnnotation + " of " + obj.GetName() + " is not a number"}
		}
	}
	return Fact{Yes: revisions[0] < revisions[1]}
}

// AwaitsSync reports whether a Node still has a start-up taint that only a sync removes.
func AwaitsSync(taints []corev1.Taint) bool {
	return slices.ContainsFunc(taints, func(t corev1.Taint) bool {
		return t.Key == clusterv1.NodeUninitializedTaint.Key || t.Key == v1alpha1.UnsyncedTaint
	})
}

// FromArgs reads the patterns in the command line of Cluster API's manager, leaving out any that Earmark would refuse.
func FromArgs(args []string) Extra {
	var e Extra
	flags := map[string]*Patterns{"--" + LabelsFlag: &e.Labels, "--" + AnnotationsFlag: &e.Annotations}
	for i, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		if patterns := flags[name]; patterns != nil {
			_ = patterns.Set(value) // The manager's tracking annotations still show which keys it has taken.
		}
	}
	return e
}

// The flags that give extra patterns have the names of Cluster API's.
const (
	LabelsFlag      = "additional-sync-machine-labels"
	AnnotationsFlag = "additional-sync-machine-annotations"
)
