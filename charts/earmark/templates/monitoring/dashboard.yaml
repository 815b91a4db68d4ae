{{- if .Values.prometheus.dashboard.enable }}
apiVersion: v1
kind: ConfigMap
{{ include "earmark.metadata" (dict "root" . "name" "dashboard" "labels" .Values.prometheus.dashboard.labels) }}
data:
  earmark.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
