{{- if and .Values.topologyUpdater.enable (not .Values.operator.enable) }}
{{- $v := .Values.topologyUpdater }}
{{- $mounts := list
  (dict "name" "host-sys" "path" "/sys")
  (dict "name" "kubelet-state" "path" ($v.kubeletStateDir | default "/var/lib/kubelet") "at" "/host/var/lib/kubelet") }}
{{- $args := list "-host-root=/host"
  (printf "-sleep-interval=%v" ($v.updateInterval | default "60s"))
  (printf "-watch-namespace=%s" ($v.watchNamespace | default "*"))
  (printf "-pods-fingerprint=%v" $v.podSetFingerprint) }}
{{- /* Folders only: a mount of the socket itself is dead once the kubelet restarts. */}}
{{- with $v.kubeletPodResourcesSockPath }}
{{- $mounts = append $mounts (dict "name" "pod-resources" "path" (dir .) "at" "/kubelet/pod-resources") }}
{{- $args = append $args (printf "-podresources-socket=/kubelet/pod-resources/%s" (base .)) }}
{{- end }}
{{- with $v.kubeletConfigPath }}
{{- $mounts = append $mounts (dict "name" "kubelet-config" "path" (dir .) "at" "/kubelet/config") }}
{{- $args = append $args (printf "-kubelet-config-uri=file:///kubelet/config/%s" (base .)) }}
{{- end }}
{{- $env := list (dict "name" "NODE_ADDRESS" "valueFrom" (dict "fieldRef" (dict "fieldPath" "status.hostIP"))) }}
{{- include "earmark.workload" (dict "root" . "name" "topology" "values" $v "onEveryNode" true
  "command" (list "/earmark-topology") "args" $args "env" $env "configFile" "nfd-topology-updater.conf" "hostMounts" $mounts
  "egressPorts" (empty $v.kubeletConfigPath | ternary (list 10250) list)) }}
{{- end }}
