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
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
  resourceNames: [nodefeaturerules.nfd.k8s-sigs.io, noderules.earmark.dev]
- apiGroups: [topology.node.k8s.io]
  resources: [noderesourcetopologies]
  verbs: [list, delete]
{{- end }}

{{- define "earmark.operator.rules" }}
{{- include "earmark.leaseRules" . }}
- apiGroups: [nfd.kubernetes.io]
  resources: [nodefeaturediscoveries]
  verbs: [list, watch, patch]
- apiGroups: [nfd.kubernetes.io]
  resources: [nodefeaturediscoveries/status]
  verbs: [update]
- apiGroups: [apps]
  resources: [daemonsets, deployments]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch, create, patch, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, patch]
{{- end }}

{{- if .Values.operator.enable }}
{{- include "earmark.rbac" (dict "root" . "name" "operator" "values" .Values.operator "namespaced" true) }}
{{- end }}
