{{- if .Values.machines.enable }}
{{- include "earmark.workload" (dict "root" . "name" "machines" "values" .Values.machines
  "command" (list "/earmark" "machines") "args" (list "-leader-elect")) }}
{{- end }}
