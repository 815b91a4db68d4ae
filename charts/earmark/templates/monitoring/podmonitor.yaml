{{- if .Values.prometheus.enable }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "earmark.metadata" (dict "root" . "name" "metrics" "labels" .Values.prometheus.labels) }}
spec:
  # By this label alone, which the operator's pods have too.
  selector:
    matchExpressions:
      - {key: earmark.dev/component, operator: In, values: [controller, agent, topology, operator, machines]}
  podMetricsEndpoints:
    - port: http
      {{- with .Values.prometheus.scrapeInterval }}
      interval: {{ . }}
      {{- end }}
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_label_earmark_dev_component], targetLabel: component}
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node}
{{- end }}
