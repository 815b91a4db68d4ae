{{- /*
Most helpers take a component: a dict of root (the chart), name and values (its section of the values).
Its optional labels and annotations go in the metadata of the objects that the helper writes.
*/ -}}

{{- define "earmark.name" -}}
{{ .Values.nameOverride | default .Chart.Name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- /* Short enough to leave room for the longest suffix within a label's 63 characters. */ -}}
{{- define "earmark.fullname" -}}
{{- $name := include "earmark.name" . }}
{{- $joined := contains $name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name $name) }}
{{- .Values.fullnameOverride | default $joined | trunc 45 | trimSuffix "-" }}
{{- end }}

{{- define "earmark.namespace" -}}
{{ .Values.namespaceOverride | default .Release.Namespace }}
{{- end }}

{{- define "earmark.image" -}}
{{- $image := .Values.image }}
{{- if $image.digest }}{{ $image.repository }}@{{ $image.digest }}
{{- else }}{{ $image.repository }}:{{ $image.tag | default .Chart.AppVersion }}
{{- end }}
{{- end }}

{{- define "earmark.objectName" -}}
{{ include "earmark.fullname" .root }}-{{ .name }}
{{- end }}

{{- define "earmark.serviceAccountName" -}}
{{ dig "serviceAccount" "name" "" .values | default (include "earmark.objectName" .) }}
{{- end }}

{{- define "earmark.selector" -}}
app.kubernetes.io/name: {{ include "earmark.name" .root | quote }}
app.kubernetes.io/instance: {{ .root.Release.Name | quote }}
earmark.dev/component: {{ .name }}
{{- end }}

{{- define "earmark.labels" -}}
{{ include "earmark.selector" . }}
app.kubernetes.io/version: {{ .root.Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- end }}

{{- /* The metadata of a component's cluster-scoped object. */ -}}
{{- define "earmark.clusterMetadata" -}}
metadata:
  name: {{ include "earmark.objectName" . }}
  labels:
    {{- include "earmark.labels" . | nindent 4 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "earmark.metadata" -}}
{{ include "earmark.clusterMetadata" . }}
  namespace: {{ include "earmark.namespace" .root | quote }}
{{- end }}

{{- define "earmark.featureGates" -}}
{{- $gates := list }}
{{- range $name, $on := .Values.featureGates }}{{ $gates = append $gates (printf "%s=%v" $name $on) }}{{ end }}
{{- join "," $gates }}
{{- end }}
