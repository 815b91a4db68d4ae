{{- if .Values.operator.enable }}
{{- $env := list
  (dict "name" "WATCH_NAMESPACE" "value" (include "earmark.namespace" .))
  (dict "name" "EARMARK_IMAGE" "value" (include "earmark.image" .))
  (dict "name" "EARMARK_FULLNAME" "value" (include "earmark.fullname" .)) }}
{{- include "earmark.workload" (dict "root" . "name" "operator" "values" .Values.operator "lastResort" true
  "command" (list "/earmark" "operator") "args" (list "-leader-elect") "env" $env) }}
{{- end }}
