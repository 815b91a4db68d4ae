{{- if and .Values.master.enable (not .Values.operator.enable) }}
{{- $v := .Values.master }}
{{- $args := list "-enable-leader-election"
  (printf "-gc-interval=%v" (.Values.gc.enable | ternary .Values.gc.interval "0"))
  (printf "-gc-grace=%v" .Values.gc.grace) }}
{{- range $flag, $value := dict
  "instance" $v.instance
  "extra-label-ns" (join "," $v.extraLabelNs)
  "deny-label-ns" (join "," $v.denyLabelNs)
  "enable-taints" $v.enableTaints
  "resync-period" $v.resyncPeriod
  "nfd-api-parallelism" (int $v.nfdApiParallelism)
  "feature-gates" (include "earmark.featureGates" .) }}
{{- if $value }}{{ $args = append $args (printf "-%s=%v" $flag $value) }}{{ end }}
{{- end }}
{{- include "earmark.workload" (dict "root" . "name" "controller" "values" $v
  "command" (list "/earmark" "controller") "args" $args "configFile" "nfd-master.conf") }}
{{- end }}
