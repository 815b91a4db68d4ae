{{- if .Values.operator.enable }}
{{- $env := list
  (dict "name" "WATCH_NAMESPACE" "value" (include "earmark.namespace" .))
  (dict "name" "EARMARK_FULLNAME" "value" (include "earmark.fullname" .)) }}
{{- range $component, $values := dict "AGENT" .Values.worker "CONTROLLER" .Values.master "TOPOLOGY" .Values.topologyUpdater }}
{{- with $values.serviceAccount.name }}{{ $env = append $env (dict "name" (printf "EARMARK_%s_ACCOUNT" $component) "value" .) }}{{ end }}
{{- end }}
{{- include "earmark.workload" (dict "root" . "name" "operator" "values" .Values.operator "lastResort" true
  "command" (list "/earmark" "operator") "args" (list "-leader-elect") "env" $env) }}
{{- end }}
