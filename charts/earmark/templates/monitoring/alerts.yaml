{{- if .Values.prometheus.alerts.enable }}
{{- $here := printf "namespace=%q" (include "earmark.namespace" .) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "earmark.metadata" (dict "root" . "name" "alerts" "labels" .Values.prometheus.labels) }}
spec:
  groups:
    - name: earmark
      rules:
        {{- range list
          (list "EarmarkLabelsHeld" "earmark_nodes_held" "30m" "nodes keep labels whose source cannot be read")
          (list "EarmarkRuleFailing" "earmark_rules_failing" "5m" "rules fail, and keep their last good outputs")
          (list "EarmarkBrakeOn" "earmark_brake_waiting_nodes" "1m" "nodes have a disruptive change waiting behind the brake")
          (list "EarmarkAgentSilent" "earmark_nodes_silent" "15m" "nodes have no report from an agent")
          (list "EarmarkKeysContested" "earmark_nodes_contested" "15m" "nodes have keys that another writer keeps undoing") }}
        - alert: {{ index . 0 }}
          expr: max by (namespace) ({{ index . 1 }}{ {{- $here -}} }) > 0
          for: {{ index . 2 }}
          labels: {severity: warning}
          annotations:
            summary: "{{ "{{ $value }}" }} {{ index . 3 }}."
            description: Run `earmark status` to see which, and what to do.
        {{- end }}
        - alert: EarmarkWritesFailing
          expr: sum by (namespace) (rate(nfd_master_node_update_failures_total{ {{- $here -}} }[5m])) > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The controller cannot write some Nodes.
            description: Its log has the API server's answer.
        {{- if or .Values.master.enable .Values.operator.enable }}
        - alert: EarmarkNoLeader
          expr: absent(earmark_leader{ {{- $here -}} } == 1)
          for: 10m
          labels: {severity: critical}
          annotations:
            summary: No controller leads.
            description: Nodes keep their labels, but new nodes get none.
        {{- end }}
{{- end }}
