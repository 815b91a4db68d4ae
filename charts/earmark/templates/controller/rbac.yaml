{{- define "earmark.controller.clusterRules" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch, patch]
- apiGroups: [""]
  resources: [nodes/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
- apiGroups: [nfd.k8s-sigs.io]
  resources: [nodefeatures]
  verbs: [get, list, watch, patch, delete]
- apiGroups: [nfd.k8s-sigs.io]
  resources: [nodefeaturerules]
  verbs: [list, watch]
- apiGroups: [nfd.k8s-sigs.io]
  resources: [nodefeaturerules/status]
  verbs: [patch]
- apiGroups: [earmark.dev]
  resources: [featuresets]
  verbs: [get, list, watch, delete]
- apiGroups: [earmark.dev]
  resources: [noderules]
  verbs: [list, watch]
- apiGroups: [earmark.dev]
  resources: [noderules/status]
  verbs: [patch]
- apiGroups: [topology.node.k8s.io]
  resources: [noderesourcetopologies]
  verbs: [get, list, watch, delete]
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
  resourceNames:
    - nodefeatures.nfd.k8s-sigs.io
    - nodefeaturerules.nfd.k8s-sigs.io
    - nodefeaturegroups.nfd.k8s-sigs.io
    - featuresets.earmark.dev
    - noderules.earmark.dev
    - noderesourcetopologies.topology.node.k8s.io
{{- end }}

{{- define "earmark.controller.rules" }}
{{- include "earmark.leaseRules" . }}
- apiGroups: [nfd.k8s-sigs.io]
  resources: [nodefeaturegroups]
  verbs: [list, watch]
- apiGroups: [nfd.k8s-sigs.io]
  resources: [nodefeaturegroups/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets, deployments]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, update]
  {{- /* The name depends on the instance, which the operator's object may set at any time. */}}
  {{- if not .Values.operator.enable }}
  resourceNames: [{{ list .Values.master.instance "earmark-effective-config" | compact | join "." | quote }}]
  {{- end }}
{{- end }}

{{- if or .Values.master.enable .Values.operator.enable }}
{{- include "earmark.rbac" (dict "root" . "name" "controller" "values" .Values.master "namespaced" true) }}
{{- end }}
