{{- define "earmark.topology.clusterRules" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
- apiGroups: [topology.node.k8s.io]
  resources: [noderesourcetopologies]
  verbs: [get, list, watch, create, update, patch]
{{- if not .Values.topologyUpdater.kubeletConfigPath }}
{{- /* Kubelets before 1.33 want nodes/proxy, which would allow commands in any pod. There the file is read instead. */}}
- apiGroups: [""]
  resources: [nodes/configz]
  verbs: [get]
{{- end }}
{{- end }}

{{- if or .Values.topologyUpdater.enable .Values.operator.enable }}
{{- include "earmark.rbac" (dict "root" . "name" "topology" "values" .Values.topologyUpdater) }}
{{- end }}
