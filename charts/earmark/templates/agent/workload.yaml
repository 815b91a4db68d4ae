{{- if and .Values.worker.enable (not .Values.operator.enable) }}
{{- $v := .Values.worker }}
{{- $args := list "-host-root=/host" (printf "-owner-refs=%s" (join "," $v.ownerRefs)) }}
{{- with include "earmark.featureGates" . }}{{ $args = append $args (printf "-feature-gates=%s" .) }}{{ end }}
{{- /* Folders only: a mounted file would go stale when the host replaces it. */}}
{{- $mounts := list }}
{{- range concat (list "/sys" "/boot" "/etc" "/lib" "/usr/lib") ($v.mountUsrSrc | ternary (list "/usr/src") list) }}
{{- $mounts = append $mounts (dict "name" (printf "host%s" (replace "/" "-" .)) "path" .) }}
{{- end }}
{{- include "earmark.workload" (dict "root" . "name" "agent" "values" $v "onEveryNode" true
  "command" (list "/earmark-agent") "args" $args "configFile" "nfd-worker.conf" "hostMounts" $mounts) }}
{{- end }}
