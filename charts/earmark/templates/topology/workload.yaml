{{- if and .Values.topologyUpdater.enable (not .Values.operator.enable) }}
{{- $v := .Values.topologyUpdater }}
{{- $socket := $v.kubeletPodResourcesSockPath | default "/var/lib/kubelet/pod-resources/kubelet.sock" }}
{{- /* The socket's folder: a mount of the socket itself is dead once the kubelet restarts. */}}
{{- $mounts := list (dict "name" "host-sys" "path" "/sys") (dict "name" "pod-resources" "path" (dir $socket) "at" "/kubelet/pod-resources") }}
{{- $args := list "-host-root=/host"
  (printf "-sleep-interval=%v" ($v.updateInterval | default "60s"))
  (printf "-watch-namespace=%s" ($v.watchNamespace | default "*"))
  (printf "-pods-fingerprint=%v" $v.podSetFingerprint)
  (printf "-podresources-socket=/kubelet/pod-resources/%s" (base $socket))
  (printf "-kubelet-state-dir=%s" (empty $v.kubeletStateDir | ternary "" "/kubelet/state")) }}
{{- with $v.kubeletStateDir }}{{ $mounts = append $mounts (dict "name" "kubelet-state" "path" . "at" "/kubelet/state") }}{{ end }}
{{- with $v.kubeletConfigPath }}
{{- $mounts = append $mounts (dict "name" "kubelet-config" "path" (dir .) "at" "/kubelet/config") }}
{{- $args = append $args (printf "-kubelet-config-uri=file:///kubelet/config/%s" (base .)) }}
{{- end }}
{{- $env := list (dict "name" "NODE_ADDRESS" "valueFrom" (dict "fieldRef" (dict "fieldPath" "status.hostIP"))) }}
{{- include "earmark.workload" (dict "root" . "name" "topology" "values" $v "onEveryNode" true
  "command" (list "/earmark-topology") "args" $args "env" $env "configFile" "nfd-topology-updater.conf" "hostMounts" $mounts
  "egressPorts" (empty $v.kubeletConfigPath | ternary (list 10250) list)) }}
{{- end }}
