{{- /* The operator reads none of these, and to drop one unnoticed would change the Nodes. Each has its place in the spec, or none. */}}
{{- if .Values.operator.enable }}
{{- $faults := list }}
{{- range $value, $field := dict
  "worker.config" "workerConfig.configData"
  "worker.extraEnvs" "operand.workerEnvs"
  "worker.extraArgs" ""
  "worker.extraVolumeMounts" ""
  "worker.initContainers" ""
  "worker.mountUsrSrc" ""
  "featureGates" ""
  "master.extraEnvs" "operand.masterEnvs"
  "master.extraArgs" ""
  "master.enableTaints" "enableTaints"
  "master.extraLabelNs" "extraLabelNs"
  "master.instance" "instance"
  "master.config" ""
  "master.denyLabelNs" ""
  "topologyUpdater.enable" "topologyUpdater"
  "topologyUpdater.config" ""
  "postDeleteCleanup" "prunerOnDelete" }}
{{- $set := $.Values }}
{{- range splitList "." $value }}{{ $set = get $set . }}{{ end }}
{{- if $set }}
{{- $advice := empty $field | ternary "the operator has no such setting" (printf "set spec.%s of the NodeFeatureDiscovery instead" $field) }}
{{- $faults = append $faults (printf "%s: has no effect with operator.enable; %s" $value $advice) }}
{{- end }}
{{- end }}
{{- with $faults }}{{ fail (printf "\n%s" (join "\n" .)) }}{{ end }}
{{- else if .Values.operator.nodeFeatureDiscovery.create }}
{{- fail "\noperator.nodeFeatureDiscovery.create: has no effect without operator.enable" }}
{{- end }}
