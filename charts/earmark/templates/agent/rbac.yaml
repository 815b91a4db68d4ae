{{- define "earmark.agent.clusterRules" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
{{- end }}

{{- define "earmark.agent.rules" }}
- apiGroups: [nfd.k8s-sigs.io]
  resources: [nodefeatures]
  # Some clusters let only those who may delete an object change its owners.
  verbs: [get, list, watch, create, update, patch, delete]
- apiGroups: [earmark.dev]
  resources: [featuresets]
  verbs: [create]
{{- if has "ds" .Values.worker.ownerRefs }}
- apiGroups: [""]
  resources: [pods]
  verbs: [get]
{{- end }}
{{- end }}

{{- if or .Values.worker.enable .Values.operator.enable }}
{{- include "earmark.rbac" (dict "root" . "name" "agent" "values" .Values.worker "namespaced" true) }}
{{- end }}
