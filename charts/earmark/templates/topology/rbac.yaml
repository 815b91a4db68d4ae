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
{{- /* Before 1.33 the kubelet knows only nodes/proxy, which also lets its holder run commands in pods. */}}
- apiGroups: [""]
  resources: [{{ semverCompare ">=1.33.0-0" .Capabilities.KubeVersion.Version | ternary "nodes/configz" "nodes/proxy" }}]
  verbs: [get]
{{- end }}
{{- end }}

{{- if or .Values.topologyUpdater.enable .Values.operator.enable }}
{{- include "earmark.rbac" (dict "root" . "name" "topology" "values" .Values.topologyUpdater) }}
{{- end }}
