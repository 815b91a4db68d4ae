{{- range $role, $kind := dict "master" "Deployment" "worker" "DaemonSet" }}
{{- $values := get $.Values $role }}
{{- if dig "enable" true $values }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: nfd-{{ $role }}}
data: {conf: {{ toYaml $values.config | quote }}}
---
apiVersion: apps/v1
kind: {{ $kind }}
metadata: {name: nfd-{{ $role }}}
spec:
  selector: {matchLabels: {role: {{ $role }}}}
  template:
    metadata: {labels: {role: {{ $role }}}}
    spec:
      tolerations: [{operator: Exists}]
      containers:
        - name: {{ $role }}
          image: nfd
          command: [nfd-{{ $role }}]
          args: [{{ eq $role "master" | ternary "-enable-taints" "-owner-refs=pod,ds" | quote }}]
          readinessProbe: {httpGet: {path: /healthz, port: 8080}}
          volumeMounts: [{name: config, mountPath: /etc/kubernetes/node-feature-discovery}]
      volumes: [{name: config, configMap: {name: nfd-{{ $role }}, items: [{key: conf, path: nfd-{{ $role }}.conf}]}}]
{{- end }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: nfd-prune, annotations: {helm.sh/hook: post-delete}}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: prune, image: nfd, command: [nfd-master, -prune]}]
