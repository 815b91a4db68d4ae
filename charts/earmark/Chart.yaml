apiVersion: v2
name: earmark
description: Discovers each node's hardware and keeps its labels, taints, resources and conditions true
type: application
version: 0.1.0
appVersion: v0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [node-feature-discovery, hardware, labels, numa, cluster-api]
