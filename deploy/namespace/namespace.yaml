apiVersion: v1
kind: Namespace
metadata:
  name: earmark
  labels:
    # No other level allows host folders, even read-only.
    pod-security.kubernetes.io/enforce: privileged
