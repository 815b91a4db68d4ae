package askcmd_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"earmark.dev/earmark/internal/feature"
	"earmark.dev/earmark/internal/report"
	"earmark.dev/earmark/internal/testenv"
)

// checkPredictions makes random edits to the rules of random fleets. Before each it asks the real plan command,
// and after each it compares every key of every Node with what the real controller wrote. PLAN_SEEDS asks for more.
func checkPredictions(t *testing.T, w *world) {
	configurations := []string{
		`{enableTaints: true}`,
		`{enableTaints: true, labelRemovalBrake: "4", restrictions: {allowOverwrite: false}}`,
		`{denyLabelNs: [other.example]}`,
	}
	seeds, edits := len(configurations), 12
	if n, err := strconv.Atoi(os.Getenv("PLAN_SEEDS")); err == nil {
		seeds = n
	} else if testing.Short() {
		seeds, edits = 1, 5
	}
	seen := map[string]int{}
	for seed := range seeds {
		d := dice{rand.New(rand.NewPCG(uint64(seed), 1))}
		w.clear(t)
		for i := range 12 + d.IntN(6) {
			d.addNode(t, w, fmt.Sprintf("node-%02d", i))
		}
		w.start(t, "-options="+configurations[seed%len(configurations)])
		w.settle(t)
		for edit := range edits {
			if diff, story := predictOneEdit(t, w, d, seen); diff != "" {
				t.Fatalf("seed %d, edit %d: the controller did not do as planned (-plan +controller):\n%s\n%s", seed, edit, diff, story)
			}
		}
	}
	t.Logf("predictions checked: %v", seen)
	for _, kind := range []string{"add", "change", "remove", "hold", "skip", "brake", "delay", "label", "annotation", "taint", "resource", "condition"} {
		if seen[kind] == 0 && seeds >= len(configurations) {
			t.Errorf("no plan had a %s, so the edits prove too little", kind)
		}
	}
}

func predictOneEdit(t *testing.T, w *world, d dice, seen map[string]int) (diff, story string) {
	rules, file := d.ruleObject(), filepath.Join(t.TempDir(), "rules.yaml")
	testenv.Must(t, os.WriteFile(file, []byte(rules), 0o600))
	remove := d.IntN(5) == 0
	stdout, stderr, code := w.run(t, "", nil, "plan", "-f", file, "-o", "json", "--delete="+strconv.FormatBool(remove))
	var plan struct {
		Groups []struct {
			Nodes   []string
			Changes []struct{ Op, Kind, Key, From, To, Detail, Waits string }
		}
	}
	if err := json.Unmarshal([]byte(stdout), &plan); err != nil || code != 0 && code != 3 {
		t.Fatalf("plan gave exit code %d and %v:\n%s\n%s", code, err, stderr, rules)
	}

	want := fleetKeys(w.nodes(t))
	for _, g := range plan.Groups {
		for _, node := range g.Nodes {
			for _, c := range g.Changes {
				key := node + " " + c.Kind + " " + c.Key
				was, present := want[key]
				if was, _, _ = strings.Cut(was, "|"); c.Waits == "" && c.Op != "skip" && (present == (c.Op == "add") || was != c.From) {
					t.Fatalf("plan would %s %s from %q, but the Node has %q (%v)", c.Op, key, c.From, was, present)
				}
				switch seen[c.Kind]++; {
				case strings.Contains(c.Waits, "brake"):
					c.Op = "brake"
				case c.Waits != "":
					c.Op = "delay"
				case c.Op == "remove":
					delete(want, key)
				case c.Op == "add" || c.Op == "change":
					want[key] = c.To + "|" + c.Detail
				}
				seen[c.Op]++
			}
		}
	}
	if remove {
		testenv.Must(t, client.IgnoreNotFound(w.Client.Delete(context.Background(), testenv.Decode(t, rules)[0])))
	} else {
		w.Apply(t, rules)
	}
	w.settle(t)
	return cmp.Diff(want, fleetKeys(w.nodes(t))), fmt.Sprintf("delete: %v\n%s", remove, rules)
}

// fleetKeys reads the Nodes by itself, and leaves out only the annotations that track the other keys.
func fleetKeys(nodes []corev1.Node) map[string]string {
	keys := map[string]string{}
	for _, node := range nodes {
		put := func(kind, name, value, detail string) { keys[node.Name+" "+kind+" "+name] = value + "|" + detail }
		for name, value := range node.Labels {
			put("label", name, value, "")
		}
		for name, value := range node.Annotations {
			if !strings.HasPrefix(name, "nfd.node.kubernetes.io/") && !strings.HasPrefix(name, "earmark.dev/") {
				put("annotation", name, value, "")
			}
		}
		for _, taint := range node.Spec.Taints {
			put("taint", taint.Key+":"+string(taint.Effect), taint.Value, "")
		}
		for name, quantity := range node.Status.Capacity {
			put("resource", string(name), quantity.String(), "")
		}
		for _, c := range node.Status.Conditions {
			put("condition", string(c.Type), string(c.Status), strings.TrimSuffix(c.Reason+": "+c.Message, ": "))
		}
	}
	return keys
}

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

// addNode makes a Node that may have other writers' keys, an unreadable feature, or no report at all.
func (d dice) addNode(t *testing.T, w *world, name string) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": d.pick("a", "b")}}}
	if d.IntN(3) == 0 {
		node.Labels["test.example/shared"] = d.pick("1", "theirs")
	}
	testenv.Must(t, w.Client.Create(context.Background(), node))
	r := machine(name, []int{0, 7, 8}[d.IntN(3)])
	r.Features["kernel.version"] = feature.Attributes(map[string]string{"major": "6", "minor": d.pick("1", "8", "12", "8", "rc")})
	switch d.IntN(12) {
	case 0:
		return
	case 1:
		r.Unreadable = []report.Unreadable{{Features: []string{"pci.device"}, Reason: "permission denied"}}
	}
	testenv.Must(t, w.publish(name, r, nil))
}

// ruleObject draws on few names and keys, so that edits replace objects and rules meet on one key.
func (d dice) ruleObject() string {
	nodeRule := d.IntN(2) == 0
	text := "apiVersion: nfd.k8s-sigs.io/v1alpha1\nkind: NodeFeatureRule\n"
	if nodeRule {
		text = "apiVersion: earmark.dev/v1alpha1\nkind: NodeRule\n"
	}
	text += fmt.Sprintf("metadata: {name: %s}\nspec:\n", d.pick("a", "b"))
	if nodeRule {
		text += d.pick("", "", "  nodeSelector: {matchLabels: {pool: a}}\n")
	}
	text += "  rules:\n"
	for i := range 1 + d.IntN(3) {
		value := d.pick("1", "2")
		fields := []string{
			d.pick("", "",
				`matchFeatures: [{feature: pci.device, matchExpressions: {vendor: {op: In, value: ["10de"]}}}]`,
				`matchFeatures: [{feature: kernel.version, matchExpressions: {minor: {op: Gt, value: ["4"]}}}]`,
				`matchFeatures: [{feature: kernel.config, matchExpressions: {NO_HZ: {op: Exists}}}]`,
				`matchFeatures: [{feature: rule.matched, matchExpressions: {seen: {op: In, value: ["1"]}}}]`,
				`matchFeatures: [{feature: kernel.version, matchExpressions: {major: {op: InRegexp, value: ["("]}}}]`),
			d.pick(`labels: {bare: "`+value+`"}`, `labels: {test.example/shared: "`+value+`", other.example/x: "@kernel.version.minor"}`, `labels: {bare: "not valid"}`),
			d.pick("", `labelsTemplate: "{{ range .pci.device }}pci-{{ .device }}=`+value+`\n{{ end }}"`, "", ""),
			d.pick("", `vars: {seen: "`+value+`"}`),
			d.pick("", `annotations: {test.example/note: "`+value+`"}`),
			d.pick("", `extendedResources: {test.example/units: "`+value+`"}`),
			d.pick("", `taints: [{key: test.example/taint, value: "`+value+`", effect: `+d.pick("NoSchedule", "NoExecute", "NoExecute")+`}]`),
		}
		if nodeRule {
			fields = append(fields,
				d.pick("", "", `when: "size(pci.device) > 9"`),
				d.pick("", "", "for: 1h"),
				d.pick("", `conditions: [{type: Odd, reason: Found, message: "case `+value+`"}]`))
		}
		text += fmt.Sprintf("  - name: rule-%d\n    %s\n", i, strings.Join(fields, "\n    "))
	}
	return text
}
