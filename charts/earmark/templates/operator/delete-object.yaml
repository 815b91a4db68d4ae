{{- define "earmark.delete-object.clusterRules" }}[]{{ end }}

{{- define "earmark.delete-object.rules" }}
- apiGroups: [nfd.kubernetes.io]
  resources: [nodefeaturediscoveries]
  verbs: [get, delete]
  resourceNames: [{{ include "earmark.fullname" . }}-operator]
{{- end }}

{{- /* Helm would delete the object and the operator together, and nothing would be left to release its finalizer. */}}
{{- if and .Values.operator.enable .Values.operator.nodeFeatureDiscovery.create }}
{{- include "earmark.hook" (dict "root" . "name" "delete-object" "when" "pre-delete" "namespaced" true
  "command" (list "/earmark" "operator") "args" (list (printf "-delete=%s-operator" (include "earmark.fullname" .)))) }}
{{- end }}
