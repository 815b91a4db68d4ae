{{- define "earmark.operator.clusterRules" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [list, watch]
- apiGroups: [nfd.k8s-sigs.io]
  resources: [nodefeaturerules]
  verbs: [list, watch]
- apiGroups: [earmark.dev]
  resources: [noderules]
  verbs: [list, watch]
- apiGroups: [topology.node.k8s.io]
  resources: [noderesourcetopologies]
  verbs: [get, list, delete]
{{- end }}

{{- define "earmark.operator.rules" }}
{{- include "earmark.leaseRules" . }}
- apiGroups: [nfd.kubernetes.io]
  resources: [nodefeaturediscoveries]
  verbs: [get, list, watch, patch]
- apiGroups: [nfd.kubernetes.io]
  resources: [nodefeaturediscoveries/status, nodefeaturediscoveries/finalizers]
  verbs: [update, patch]
- apiGroups: [apps]
  resources: [daemonsets, deployments]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch, patch]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [create, patch]
{{- end }}

{{- if .Values.operator.enable }}
{{- include "earmark.rbac" (dict "root" . "name" "operator" "values" .Values.operator "namespaced" true) }}
{{- end }}
