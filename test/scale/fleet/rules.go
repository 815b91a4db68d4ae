package fleet

import (
	_ "embed" // for the rules
	"fmt"
	"strings"
)

// Rules is fifty rules in ten NodeFeatureRules, as YAML documents. NFD and Earmark give the same labels for them.
//
//go:embed rules.yaml
var Rules string

// CELRules is ten rules in two NodeRules, as YAML documents. Each gives labels that begin with Domain + "cel-".
//
//go:embed cel-rules.yaml
var CELRules string

// MoreRules is 450 rules: nine copies of Rules, under other names and mostly with other labels.
func MoreRules() string {
	copies := make([]string, 9)
	for n := range copies {
		prefix := fmt.Sprintf("copy%d-", n)
		copies[n] = strings.NewReplacer("metadata: {name: ", "metadata: {name: "+prefix, "labels: {", "labels: {"+prefix).Replace(Rules)
	}
	return strings.Join(copies, "\n---\n")
}

// Groups is fifty NodeFeatureGroups, each of one model and a module that only some of its nodes have.
func Groups(namespace string) string {
	groups := make([]string, 50)
	for n := range groups {
		groups[n] = fmt.Sprintf(`
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureGroup
metadata: {name: group-%d, namespace: %s}
spec:
  featureGroupRules:
    - name: members
      matchFeatures:
        - {feature: pci.device, matchExpressions: {subsystem_device: {op: In, value: ["%04x"]}}}
        - {feature: kernel.loadedmodule, matchName: {op: InRegexp, value: ["^optional_%d"]}}`, n, namespace, n%modelCount, n/modelCount)
	}
	return strings.Join(groups, "\n---\n")
}

// RulesLabel is a label that the last of Rules gives to every node.
const RulesLabel = Domain + "pool"

// GPURule is a NodeFeatureRule, as YAML, that gives the label Domain + name to the nodes with GPUs.
func GPURule(name string) string { return oneRule(name, "10de") }

// FleetRule is a NodeFeatureRule, as YAML, that gives the label Domain + name to every node.
func FleetRule(name string) string { return oneRule(name, "1a03") }

func oneRule(name, vendor string) string {
	return `
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: ` + name + `}
spec:
  rules:
    - name: ` + name + `
      labels: {` + Domain + name + `: "true"}
      matchFeatures: [{feature: pci.device, matchExpressions: {vendor: {op: In, value: ["` + vendor + `"]}}}]`
}
