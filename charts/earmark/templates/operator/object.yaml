{{- if and .Values.operator.enable .Values.operator.nodeFeatureDiscovery.create }}
{{- $operand := dict "image" (include "earmark.image" .) "imagePullPolicy" .Values.image.pullPolicy }}
apiVersion: nfd.kubernetes.io/v1
kind: NodeFeatureDiscovery
{{ include "earmark.metadata" (dict "root" . "name" "operator") }}
spec: {{- merge (deepCopy (.Values.operator.nodeFeatureDiscovery.spec | default dict)) (dict "operand" $operand) | toYaml | nindent 2 }}
{{- end }}
