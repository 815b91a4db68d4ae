package soak

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"earmark.dev/earmark/internal/testenv"
)

const (
	objectCount = 12
	// objectPrefix begins the name of each object, and of the keys that it gives.
	objectPrefix = "soak-"
)

// kind is an object's text, to be filled in with its name, the end of the names of its nodes, and its value.
type kind string

const (
	nodeFeatureRule kind = `
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: %[1]s}
spec:
  rules:
    - name: %[1]s
      labelsTemplate: "%[1]s=%[3]s"
      annotations: {%[1]s: "%[3]s"}
      extendedResources: {%[1]s: "%[3]s"}
      matchFeatures: [{feature: system.name, matchExpressions: {nodename: {op: InRegexp, value: ["%[2]s$"]}}}]`
	nodeRule kind = `
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata: {name: %[1]s}
spec:
  rules:
    - name: %[1]s
      when: system.name.nodename.endsWith("%[2]s") && pci.device.all(d, d.device != "%[1]s")
      labelExpressions: {%[1]s: "%[3]s"}
      taints: [{key: feature.node.kubernetes.io/%[1]s, effect: PreferNoSchedule}]`
	failingRule kind = `
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata: {name: %[1]s}
spec:
  rules:
    - name: %[1]s
      when: system.name.nodename.endsWith("%[2]s") && int(system.name.nodename) > 0
      labels: {%[1]s: "%[3]s"}`
	group kind = `
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureGroup
metadata: {name: %[1]s}
spec:
  featureGroupRules:
    - name: rule-%[3]s
      matchFeatures: [{feature: system.name, matchExpressions: {nodename: {op: InRegexp, value: ["%[2]s$"]}}}]`
)

// object is a rule or a group that picks a tenth of the nodes.
type object struct {
	kind                kind
	name, suffix, value string
}

func (o object) picks(node string) bool { return strings.HasSuffix(node, o.suffix) }

func (w *world) decode(o object) *unstructured.Unstructured {
	decoded := testenv.Decode(w.t, fmt.Sprintf(string(o.kind), o.name, o.suffix, o.value))[0]
	decoded.SetNamespace(testenv.Namespace)
	return decoded
}

// editObject goes round the objects. One round replaces each under a new name, and the next changes it.
func (w *world) editObject() {
	kinds := []kind{nodeFeatureRule, nodeRule, group, failingRule}
	o, serial := &w.objects[w.edits%objectCount], strconv.Itoa(w.edits)
	if w.edits/objectCount%2 == 0 {
		if o.name != "" {
			testenv.Must(w.t, w.Client.Delete(w.t.Context(), w.decode(*o)))
		}
		o.kind, o.name = kinds[w.edits%len(kinds)], objectPrefix+serial
	}
	o.suffix, o.value = strconv.Itoa(w.edits%10), serial
	w.ApplyObjects(w.t, w.decode(*o))
	w.edits++
}
