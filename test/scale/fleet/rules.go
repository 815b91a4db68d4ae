package fleet

import (
	_ "embed" // for the rules
)

// Rules is fifty rules in ten NodeFeatureRules, as YAML documents. NFD and Earmark give the same labels for them.
//
//go:embed rules.yaml
var Rules string

// CELRules is ten rules in two NodeRules, as YAML documents. Each gives labels that begin with Domain + "cel-".
//
//go:embed cel-rules.yaml
var CELRules string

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
