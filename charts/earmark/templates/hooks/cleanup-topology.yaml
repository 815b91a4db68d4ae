{{- define "earmark.cleanup-topology.clusterRules" }}
- apiGroups: [topology.node.k8s.io]
  resources: [noderesourcetopologies]
  verbs: [get, list, delete]
{{- end }}

{{- define "earmark.cleanup-topology.rules" }}
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- end }}

{{- if and .Values.topologyUpdater.enable (not .Values.operator.enable) }}
{{- include "earmark.hook" (dict "root" . "name" "cleanup-topology" "namespaced" true "command" (list "/earmark" "cleanup-topology")) }}
{{- end }}
