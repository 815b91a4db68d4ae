{{- with .Values.machines }}
{{- if .enable }}
{{- $args := list "-leader-elect" (print "-mode=" .mode) }}
{{- if .reportOnly }}{{ $args = append $args "-report-only" }}{{ end }}
{{- range .additionalSyncMachineLabels }}{{ $args = append $args (print "-additional-sync-machine-labels=" .) }}{{ end }}
{{- range .additionalSyncMachineAnnotations }}{{ $args = append $args (print "-additional-sync-machine-annotations=" .) }}{{ end }}
{{- include "earmark.workload" (dict "root" $ "name" "machines" "values" . "command" (list "/earmark" "machines") "args" $args) }}
{{- end }}
{{- end }}
