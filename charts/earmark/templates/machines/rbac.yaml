{{- define "earmark.machines.clusterRules" }}
- apiGroups: [cluster.x-k8s.io]
  resources: [clusterclasses, machinesets, machines]
  verbs: [list, watch]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters]
  verbs: [get, list, watch, patch]
- apiGroups: [cluster.x-k8s.io]
  resources: [machinedeployments]
  verbs: [list, watch, patch]
- apiGroups: [cluster.x-k8s.io]
  resources: [machinehealthchecks]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters/status, machines/status, machinehealthchecks/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [secrets]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- /* Whether a Machine is interruptible, and whether a control plane is a topology's. */}}
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [list, watch]
{{- with .Values.machines.providerGroups }}
- apiGroups: {{ toJson . }}
  resources: ["*"]
  verbs: [list, watch]
{{- end }}
{{- range .Values.machines.remediations }}
- apiGroups: [{{ quote .apiGroup }}]
  resources: {{ toJson .resources }}
  verbs: [get, create, delete]
{{- end }}
{{- /* The signs of Cluster API's own manager. */}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [list, watch]
  resourceNames: [controller-leader-election-capi]
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [list, watch]
  resourceNames: [capi-mutating-webhook-configuration, capi-validating-webhook-configuration]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [list, watch]
{{- end }}

{{- define "earmark.machines.rules" }}
{{- include "earmark.leaseRules" . }}
{{- end }}

{{- if .Values.machines.enable }}
{{- include "earmark.rbac" (dict "root" . "name" "machines" "values" .Values.machines "namespaced" true) }}
{{- end }}
