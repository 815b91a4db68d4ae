{{- define "earmark.topology.clusterRules" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
{{- /* Some clusters let only those who may delete an object change its owner, as taking one over from NFD does. */}}
- apiGroups: [topology.node.k8s.io]
  resources: [noderesourcetopologies]
  verbs: [list, watch, create, patch, delete]
{{- if not .Values.topologyUpdater.kubeletConfigPath }}
{{- /* Kubelets before 1.33 want nodes/proxy instead, which can run commands in pods. There the exporter reads their file. */}}
- apiGroups: [""]
  resources: [nodes/configz]
  verbs: [get]
{{- end }}
{{- end }}

{{- if or .Values.topologyUpdater.enable .Values.operator.enable }}
{{- include "earmark.rbac" (dict "root" . "name" "topology" "values" .Values.topologyUpdater) }}
{{- end }}
