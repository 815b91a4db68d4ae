{{- /*
Tolerations of a pod that no rule may evict, yet must leave a dead node. For each taint, eviction follows the first
toleration that matches, so the bounded ones precede every catch-all. There is no catch-all for NoSchedule: it would
also match the taints of cordoned and dead nodes, and the scheduler favours those because they are empty.
*/ -}}
{{- define "earmark.tolerations" -}}
{{- $keyed := list }}{{ $catchAll := list }}
{{- range .values.tolerations }}
{{- if .key }}{{ $keyed = append $keyed . }}{{ else }}{{ $catchAll = append $catchAll . }}{{ end }}
{{- end }}
{{- with $keyed }}{{ toYaml . }}{{ end }}
- {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
- {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
- {key: node.kubernetes.io/out-of-service, operator: Exists, effect: NoExecute, tolerationSeconds: 0}
- {key: earmark.dev/undiscovered, operator: Exists}
- {operator: Exists, effect: NoExecute}
{{- if .lastResort }}
- {operator: Exists, effect: NoSchedule}
{{- end }}
{{- with $catchAll }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end }}

{{- /*
The operator and the hooks are the last resort: they must start even when every node has a rule's NoSchedule taint.
As they tolerate cordons too, affinity steers them instead: never beside their own predecessor, which stays on a dead
or draining node as a terminating pod, and preferably beside pods that only healthy nodes receive.
*/ -}}
{{- define "earmark.lastResortAffinity" -}}
podAntiAffinity:
  requiredDuringSchedulingIgnoredDuringExecution:
    - topologyKey: kubernetes.io/hostname
      labelSelector:
        matchLabels: {{- include "earmark.selector" . | nindent 10 }}
podAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
    - weight: 100
      podAffinityTerm:
        topologyKey: kubernetes.io/hostname
        labelSelector:
          matchLabels: {earmark.dev/component: controller}
    - weight: 100
      podAffinityTerm:
        topologyKey: kubernetes.io/hostname
        namespaces: [kube-system]
        labelSelector:
          matchLabels: {k8s-app: kube-dns}
{{- end }}

{{- define "earmark.nodeTolerations" -}}
{{- if .values.tolerateAllTaints }}
- {operator: Exists}
{{- else }}
- {key: earmark.dev/undiscovered, operator: Exists}
{{- with .values.tolerations }}{{ toYaml . | nindent 0 }}{{ end }}
{{- end }}
{{- end }}
