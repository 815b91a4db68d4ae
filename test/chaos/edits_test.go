package chaos

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	nfd "sigs.k8s.io/node-feature-discovery/api/nfd/v1alpha1"

	nfdv1 "earmark.dev/earmark/api/nfd/v1alpha1"
	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
	"earmark.dev/earmark/test/scale/fleet"
)

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

// anyHost favours a few hosts, so that faults pile up on them.
func (w *world) anyHost() *host {
	if w.random.IntN(2) == 0 {
		return pick(w, w.hosts[:min(10, len(w.hosts))])
	}
	return pick(w, w.hosts)
}

func (w *world) create(o client.Object) {
	w.retry(func(ctx context.Context) error { return client.IgnoreAlreadyExists(w.Client.Create(ctx, o)) })
}

func (w *world) delete(o client.Object) {
	w.retry(func(ctx context.Context) error { return client.IgnoreNotFound(w.Client.Delete(ctx, o)) })
}

func (w *world) apply(o *unstructured.Unstructured) {
	w.retry(func(ctx context.Context) error {
		return w.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(o.DeepCopy()), client.FieldOwner("chaos"), client.ForceOwnership)
	})
}

func (w *world) setRule(o *unstructured.Unstructured) {
	w.rules[o.GetName()] = o
	delete(w.broken, o.GetName())
	w.apply(o)
}

// passingRule is a rule object whose keys all carry one serial, or "" while it does not exist.
type passingRule struct {
	serial, nodes string
}

// The second rule rests on the first, which also gives a label that a person has already set.
const passingRuleText = `
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: passing-%[1]d}
spec:
  rules:
    - name: base
      labels: {%[2]s-base: "true", %[2]s-moving: %[4]s, example.com/rack: a}
      annotations: {%[2]s-note: here}
      matchFeatures:
        - {feature: system.name, matchExpressions: {nodename: {op: InRegexp, value: ["%[3]s"]}}}
        - {feature: kernel.config, matchExpressions: {NUMA: {op: Exists}}}
    - name: dependent
      labels: {%[2]s-dependent: "true"}
      taints: [{key: feature.node.kubernetes.io/%[2]s, effect: PreferNoSchedule}]
      extendedResources: {%[2]s-units: "2"}
      matchFeatures: [{feature: rule.matched, matchExpressions: {%[2]s-base: {op: IsTrue}}}]`

func (w *world) writePassingRule(slot int) {
	p := w.passing[slot]
	w.setRule(testenv.Decode(w.t, fmt.Sprintf(passingRuleText, slot, p.serial, p.nodes, w.nextSerial()))[0])
}

func (w *world) retire(slot int) {
	if serial := w.passing[slot].serial; serial != "" {
		w.observer.release(serial)
	}
	w.passing[slot] = passingRule{}
}

func (w *world) replaceRule() { w.replaceRuleIn(w.random.IntN(len(w.passing))) }

// replaceRuleIn gives a twentieth of the nodes new keys, in place of the object's old ones.
func (w *world) replaceRuleIn(slot int) {
	w.retire(slot)
	w.passing[slot] = passingRule{w.nextSerial(), fmt.Sprintf("[02468]%d$", w.random.IntN(10))}
	w.writePassingRule(slot)
}

func (w *world) changeRuleValue() {
	if slot := w.random.IntN(len(w.passing)); w.passing[slot].serial != "" {
		w.writePassingRule(slot)
	} else {
		w.replaceRule()
	}
}

func (w *world) deleteRule() {
	slot := w.random.IntN(len(w.passing))
	name := fmt.Sprintf("passing-%d", slot)
	if o := w.rules[name]; o != nil {
		w.retire(slot)
		delete(w.rules, name)
		delete(w.broken, name)
		w.delete(o)
	}
}

// breakRule edits any one rule into one that does not compile, or that fails as it runs. It releases nothing.
func (w *world) breakRule() {
	o := w.rules[pick(w, slices.Sorted(maps.Keys(w.rules)))].DeepCopy()
	rules, _, _ := unstructured.NestedFieldNoCopy(o.Object, "spec", "rules")
	rule := pick(w, rules.([]any)).(map[string]any)
	switch choice := w.random.IntN(3); {
	case choice == 0:
		rule["varsTemplate"] = "{{ if }}"
	case o.GetKind() == "NodeRule":
		rule["when"] = pick(w, []string{"1 +", `int(system.name.nodename) > 0`})
	default:
		expression := pick(w, []map[string]any{{"op": "InRegexp", "value": []any{"("}}, {"op": "Gt", "value": []any{"1"}}})
		rule["matchFeatures"] = []any{map[string]any{"feature": "system.name", "matchExpressions": map[string]any{"nodename": expression}}}
	}
	w.broken[o.GetName()] = true
	w.apply(o)
}

func (w *world) repairRule() {
	if len(w.broken) > 0 {
		w.setRule(w.rules[pick(w, slices.Sorted(maps.Keys(w.broken)))])
	}
}

// addOrRemove takes the oldest of a host's devices or files away, or gives it another.
func (w *world) addOrRemove(h *host, serials *[]string) {
	if len(*serials) > 0 && w.random.IntN(2) == 0 {
		w.observer.release((*serials)[0])
		*serials = (*serials)[1:]
	} else {
		*serials = append(*serials, w.nextSerial())
	}
	w.publish(h)
}

func (w *world) changeDevices() { h := w.anyHost(); w.addOrRemove(h, &h.devices) }
func (w *world) changeFiles()   { h := w.anyHost(); w.addOrRemove(h, &h.files) }

func (w *world) toggleUnreadable() {
	h := w.anyHost()
	if h.unreadable != nil {
		h.unreadable = nil
	} else {
		h.unreadable = pick(w, []*report.Unreadable{
			{Features: []string{"pci.device", "pci.function"}, Origins: []string{"pci-"}, Reason: "input/output error"},
			{Features: []string{"kernel.config"}, Origins: []string{"kernel-config."}, Reason: "input/output error"},
			{Features: []string{"local.label", "local.feature"}, Origins: []string{report.FileOrigin}, Reason: "permission denied"},
		})
	}
	w.publish(h)
}

func (w *world) deleteNodeFeature() {
	w.delete(&nfdv1.NodeFeature{ObjectMeta: metav1.ObjectMeta{Namespace: testenv.Namespace, Name: w.anyHost().bare.Name}})
}

func (w *world) deleteFeatureSet() {
	encoded, err := report.Encode(w.report(w.anyHost()), report.Compact)
	testenv.Must(w.t, err)
	set := pick(w, encoded.Sets)
	set.Namespace = testenv.Namespace
	w.delete(&set)
}

const beatLabel = "vendor.io/beat" + movingSuffix

// awaitLeader returns once a controller has written a change. Without it, a slow machine would throw
// most faults at controllers that are still starting.
func (w *world) awaitLeader() {
	h := w.hosts[0]
	h.beat = w.nextSerial()
	w.retry(func(ctx context.Context) error { return w.Client.Patch(ctx, vendorObject(h), client.Merge) })
	testenv.Eventually(w.t, func() (err error) {
		w.supervise()
		w.observer.read(func() {
			if w.observer.nodes[h.bare.Name]["label "+beatLabel] != h.beat {
				err = errors.New("no controller is working")
			}
		})
		return err
	})
}

func vendorObject(h *host) *nfdv1.NodeFeature {
	return &nfdv1.NodeFeature{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "vendor-" + h.bare.Name, Labels: map[string]string{nfd.NodeFeatureObjNodeNameLabel: h.bare.Name}},
		Spec:       nfdv1.NodeFeatureSpec{Features: feature.Map{"vendor.card": feature.Flags("present")}.NFD(), Labels: map[string]string{"vendor.io/driver": "1.2", beatLabel: h.beat}},
	}
}

func (w *world) rollOutVendor() {
	h := pick(w, slices.DeleteFunc(slices.Clone(w.hosts), func(h *host) bool { return !h.vendor }))
	w.delete(vendorObject(h))
	w.pause()
	w.create(vendorObject(h))
}

func (w *world) removeLabelByHand() {
	h := w.anyHost()
	label := pick(w, []string{fleet.RulesLabel, fleet.Domain + "cpu-cpuid.AVX2", fleet.Domain + "kernel-bpf", fleet.Domain + "cel-cpus"})
	w.editByHand(h, func(node *corev1.Node) { delete(node.Labels, label) })
}

// editForeignKeys replaces a label and a taint of someone else's, which a write from a stale copy would undo.
func (w *world) editForeignKeys() {
	value := w.nextSerial()
	w.editByHand(w.anyHost(), func(node *corev1.Node) {
		node.Labels[foreign+"team"] = value
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Value == "maintenance" })
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: foreign + value, Value: "maintenance", Effect: corev1.TaintEffectNoSchedule})
	})
}
