{{- /*
A component's service account, roles and bindings. The rules come from the templates earmark.<name>.clusterRules and,
if the component is marked namespaced, earmark.<name>.rules.
*/ -}}
{{- define "earmark.rbac" -}}
{{- $namespace := include "earmark.namespace" .root }}
{{- if .values.serviceAccount.create }}
{{- $account := include "earmark.metadata" . | fromYaml }}
{{- $_ := set $account.metadata "name" (include "earmark.serviceAccountName" .) }}
{{- with .values.serviceAccount.annotations }}{{ $_ := set $account.metadata "annotations" . }}{{ end }}
---
apiVersion: v1
kind: ServiceAccount
{{ toYaml $account }}
{{- end }}
{{- if .values.rbac.create }}
{{- range $kind := .namespaced | default false | ternary (list "ClusterRole" "Role") (list "ClusterRole") }}
{{- $local := eq $kind "Role" }}
{{- $metadata := include ($local | ternary "earmark.metadata" "earmark.clusterMetadata") $ }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ $metadata }}
rules:
{{- include (printf "earmark.%s.%s" $.name ($local | ternary "rules" "clusterRules")) $.root | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ $metadata }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "earmark.objectName" $ }}
subjects:
  - kind: ServiceAccount
    name: {{ include "earmark.serviceAccountName" $ | quote }}
    namespace: {{ $namespace | quote }}
{{- end }}
{{- end }}
{{- end }}

{{- define "earmark.leaseRules" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
{{- end }}
