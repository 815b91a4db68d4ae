{{- /*
A component's pod template. Besides root, name and values, it takes:
  command, args   lists of strings
  env             variables beyond those that every program gets
  configFile      the name of its configuration file, if it has one
  hostMounts      a list of {name, path, at} to mount read-only
  onEveryNode, lastResort, job   see the placement helpers; a job has no port or probes
*/ -}}
{{- define "earmark.pod" -}}
{{- $v := .values }}
{{- $all := .root.Values }}
{{- $annotations := deepCopy ($v.annotations | default dict) }}
{{- if .configFile }}{{ $_ := set $annotations "checksum/config" (toYaml ($v.config | default dict) | sha256sum) }}{{ end -}}
metadata:
  labels: {{- merge (include "earmark.selector" . | fromYaml) ($v.labels | default dict) | toYaml | nindent 4 }}
  {{- with $annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  serviceAccountName: {{ include "earmark.serviceAccountName" . | quote }}
  enableServiceLinks: false
  {{- if .job }}
  restartPolicy: Never
  {{- end }}
  {{- with $all.imagePullSecrets | default (dig "imagePullSecrets" list ($all.global | default dict)) }}
  imagePullSecrets:
    {{- range . }}
    - name: {{ if kindIs "string" . }}{{ quote . }}{{ else }}{{ quote .name }}{{ end }}
    {{- end }}
  {{- end }}
  {{- with $v.priorityClassName | default $all.priorityClassName }}
  priorityClassName: {{ quote . }}
  {{- end }}
  {{- if $v.hostNetwork }}
  hostNetwork: true
  {{- end }}
  {{- if kindIs "bool" $v.hostUsers }}
  hostUsers: {{ $v.hostUsers }}
  {{- end }}
  dnsPolicy: {{ $v.dnsPolicy | default "ClusterFirstWithHostNet" }}
  {{- with $v.podSecurityContext }}
  securityContext: {{- toYaml . | nindent 4 }}
  {{- end }}
  nodeSelector: {{- merge (deepCopy ($v.nodeSelector | default dict)) (dict "kubernetes.io/os" "linux") | toYaml | nindent 4 }}
  {{- $affinity := deepCopy ($v.affinity | default dict) }}
  {{- if .lastResort }}{{ $affinity = merge $affinity (include "earmark.lastResortAffinity" . | fromYaml) }}{{ end }}
  {{- with $affinity }}
  affinity: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- if gt (int $v.replicaCount) 1 }}
  topologySpreadConstraints:
    - topologyKey: kubernetes.io/hostname
      maxSkew: 1
      whenUnsatisfiable: ScheduleAnyway
      labelSelector:
        matchLabels: {{- include "earmark.selector" . | nindent 10 }}
  {{- end }}
  tolerations: {{- include (.onEveryNode | default false | ternary "earmark.nodeTolerations" "earmark.tolerations") . | trim | nindent 4 }}
  {{- with $v.initContainers }}
  initContainers: {{- toYaml . | nindent 4 }}
  {{- end }}
  containers: {{- include "earmark.container" . | nindent 4 }}
  {{- if or .configFile .hostMounts $v.extraVolumes }}
  volumes:
    {{- if .configFile }}
    - name: config
      configMap:
        name: {{ include "earmark.objectName" . }}
    {{- end }}
    {{- range .hostMounts }}
    - name: {{ .name }}
      hostPath:
        path: {{ quote .path }}
    {{- end }}
    {{- with $v.extraVolumes }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
{{- end }}

{{- define "earmark.container" -}}
{{- $v := .values }}
{{- $args := .args | default list }}
{{- if not .job }}{{ $args = prepend $args (printf "-port=%d" (int $v.port)) }}{{ end -}}
- name: {{ .name }}
  image: {{ include "earmark.image" .root | quote }}
  imagePullPolicy: {{ .root.Values.image.pullPolicy }}
  command: {{ toJson .command }}
  {{- with concat $args ($v.extraArgs | default list) }}
  args: {{- toYaml . | nindent 4 }}
  {{- end }}
  env:
    - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
    - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
    {{- with concat (.env | default list) ($v.extraEnvs | default list) }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- if not .job }}
  ports:
    - {name: http, containerPort: {{ int $v.port }}}
  {{- $probes := dict
    "startupProbe" (dict "httpGet" (dict "path" "/healthz" "port" "http") "periodSeconds" 2 "failureThreshold" 150)
    "livenessProbe" (dict "httpGet" (dict "path" "/healthz" "port" "http") "timeoutSeconds" 5)
    "readinessProbe" (dict "httpGet" (dict "path" "/readyz" "port" "http") "periodSeconds" 5 "timeoutSeconds" 5) }}
  {{- range $name, $probe := $probes }}
  {{- /* Only timings are taken from the values: those written for older NFDs name gRPC ports. */}}
  {{ $name }}: {{- mergeOverwrite $probe (omit (get $v $name | default dict) "grpc" "httpGet") | toYaml | nindent 4 }}
  {{- end }}
  {{- end }}
  {{- with $v.resources }}
  resources: {{- toYaml . | nindent 4 }}
  {{- end }}
  {{- with $v.securityContext }}
  securityContext: {{- toYaml . | nindent 4 }}
  {{- end }}
  terminationMessagePolicy: FallbackToLogsOnError
  {{- if or .configFile .hostMounts $v.extraVolumeMounts }}
  volumeMounts:
    {{- if .configFile }}
    {{- /* One file, so that custom.d can be mounted beside it. The checksum rolls the pods when it changes. */}}
    - name: config
      mountPath: /etc/kubernetes/node-feature-discovery/{{ .configFile }}
      subPath: {{ .configFile }}
      readOnly: true
    {{- end }}
    {{- range .hostMounts }}
    - {name: {{ .name }}, mountPath: {{ .at | default (printf "/host%s" .path) | quote }}, readOnly: true}
    {{- end }}
    {{- with $v.extraVolumeMounts }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
{{- end }}

{{- /* A component's Deployment or DaemonSet, with the objects that go with it. */ -}}
{{- define "earmark.workload" -}}
{{- $v := .values }}
{{- if .configFile }}
---
apiVersion: v1
kind: ConfigMap
{{ include "earmark.metadata" . }}
data: {{- dict .configFile (toYaml ($v.config | default dict)) | toYaml | nindent 2 }}
{{- end }}
---
apiVersion: apps/v1
kind: {{ if .onEveryNode }}DaemonSet{{ else }}Deployment{{ end }}
{{ include "earmark.metadata" (dict "root" .root "name" .name "annotations" ($v.daemonsetAnnotations | default $v.deploymentAnnotations)) }}
spec:
  {{- if .onEveryNode }}
  {{- with $v.updateStrategy }}
  updateStrategy: {{- eq (.type | default "") "OnDelete" | ternary (omit . "rollingUpdate") . | toYaml | nindent 4 }}
  {{- end }}
  {{- else if .lastResort }}
  replicas: 1
  strategy: {type: Recreate}
  {{- else }}
  replicas: {{ int $v.replicaCount }}
  {{- end }}
  {{- if not (kindIs "invalid" $v.revisionHistoryLimit) }}
  revisionHistoryLimit: {{ int $v.revisionHistoryLimit }}
  {{- end }}
  selector:
    matchLabels: {{- include "earmark.selector" . | nindent 6 }}
  template: {{- include "earmark.pod" . | nindent 4 }}
{{- if dig "podDisruptionBudget" "enable" false $v }}
{{ include "earmark.disruptionBudget" . }}
{{- end }}
{{- if dig "networkPolicy" "enabled" false $v }}
{{ include "earmark.networkPolicy" . }}
{{- end }}
{{- end }}

{{- /* By default one pod may always go, so that a single replica never blocks a drain. */ -}}
{{- define "earmark.disruptionBudget" -}}
{{- $budget := omit .values.podDisruptionBudget "enable" }}
{{- if not (or (hasKey $budget "minAvailable") (hasKey $budget "maxUnavailable")) }}{{ $_ := set $budget "maxUnavailable" 1 }}{{ end -}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "earmark.metadata" . }}
spec:
  {{- merge $budget (dict "unhealthyPodEvictionPolicy" "AlwaysAllow") | toYaml | nindent 2 }}
  selector:
    matchLabels: {{- include "earmark.selector" . | nindent 6 }}
{{- end }}

{{- /* By default: metrics in; DNS, API servers and the component's egressPorts out. */ -}}
{{- define "earmark.networkPolicy" -}}
{{- $ports := list (dict "protocol" "UDP" "port" 53) }}
{{- range concat (list 53 443 6443) (.egressPorts | default list) }}{{ $ports = append $ports (dict "protocol" "TCP" "port" .) }}{{ end -}}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "earmark.metadata" . }}
spec:
  podSelector:
    matchLabels: {{- include "earmark.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress: {{- .values.networkPolicy.ingress | default (list (dict "ports" (list (dict "protocol" "TCP" "port" "http")))) | toYaml | nindent 4 }}
  egress: {{- .values.networkPolicy.egress | default (list (dict "ports" $ports)) | toYaml | nindent 4 }}
{{- end }}

{{- /* A Job that Helm runs on uninstall, with an account of its own: the components' are gone by then. */ -}}
{{- define "earmark.hook" -}}
{{- $master := .root.Values.master }}
{{- $_ := set . "values" (pick $master "securityContext" "podSecurityContext" "resources" "nodeSelector" "hostNetwork" "rbac") }}
{{- $_ = set .values "serviceAccount" (dict "create" true) }}
{{- $_ = set . "annotations" (dict "helm.sh/hook" (.when | default "post-delete") "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded") }}
{{- include "earmark.rbac" . }}
{{- $_ = set .annotations "helm.sh/hook-weight" "1" }}
---
apiVersion: batch/v1
kind: Job
{{ include "earmark.metadata" . }}
spec:
  ttlSecondsAfterFinished: 3600
  template: {{- include "earmark.pod" (merge (dict "job" true "lastResort" true) .) | nindent 4 }}
{{- end }}
