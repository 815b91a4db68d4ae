{{- /* Helm has already read 0300 as 192, 1e30 as a power and y as true, so what was written cannot be known. */}}
{{- define "earmark.requireText" }}
{{- if kindIs "map" .value }}
{{- range $key, $value := .value }}{{ include "earmark.requireText" (dict "path" (printf "%s.%s" $.path $key) "value" $value) }}{{ end }}
{{- else if kindIs "slice" .value }}
{{- range $i, $value := .value }}{{ include "earmark.requireText" (dict "path" (printf "%s[%d]" $.path $i) "value" $value) }}{{ end }}
{{- else if not (or (kindIs "string" .value) (kindIs "invalid" .value)) }}
{{- printf "\n%s: Helm read this as %v, which may not be what you wrote; put it in quotes, or use --set-string" .path .value }}
{{- end }}
{{- end }}

{{- $sources := get (.Values.worker.config | default dict) "sources" }}
{{- if kindIs "map" $sources }}
{{- with include "earmark.requireText" (dict "path" "worker.config.sources" "value" (pick $sources "custom" "pci" "usb")) }}{{ fail . }}{{ end }}
{{- end }}
