{{- define "earmark.machines.clusterRules" }}
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters, clusterclasses, machinesets]
  verbs: [get, list, watch]
- apiGroups: [cluster.x-k8s.io]
  resources: [machines, machinedeployments]
  verbs: [get, list, watch, patch]
- apiGroups: [cluster.x-k8s.io]
  resources: [machinehealthchecks]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [cluster.x-k8s.io]
  resources: [machines/status, machinehealthchecks/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [get, list, watch]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, watch]
  resourceNames: [controller-leader-election-capi]
- apiGroups: ["", events.k8s.io]
  resources: [events]
  verbs: [create, patch]
{{- end }}

{{- define "earmark.machines.rules" }}
{{- include "earmark.leaseRules" . }}
{{- end }}

{{- if .Values.machines.enable }}
{{- include "earmark.rbac" (dict "root" . "name" "machines" "values" .Values.machines "namespaced" true) }}
{{- end }}
