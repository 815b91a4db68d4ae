{{- define "earmark.prune.clusterRules" }}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, patch]
- apiGroups: [""]
  resources: [nodes/status]
  verbs: [patch]
{{- end }}

{{- if and .Values.postDeleteCleanup .Values.master.enable (not .Values.operator.enable) }}
{{- $args := list }}
{{- with .Values.master.instance }}{{ $args = list (printf "--instance=%s" .) }}{{ end }}
{{- include "earmark.hook" (dict "root" . "name" "prune" "command" (list "/earmark" "prune") "args" $args) }}
{{- end }}
