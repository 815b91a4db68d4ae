# Marks a node that has fewer NVIDIA GPUs than its label example.com/expected-gpus says.
# Set that label on the Node, or on its Machine. The taint needs the controller's enableTaints.
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata:
  name: missing-gpu
spec:
  nodeSelector:
    matchExpressions:
      - {key: example.com/expected-gpus, operator: Exists}
  rules:
    - name: count
      varExpressions:
        gpus: pci.device.filter(d, d.vendor == "10de" && d.class in ["0300", "0302"]).size()
    - name: missing
      when: int(rule.matched.gpus) < int(node.label["example.com/expected-gpus"])
      for: 2m
      taints:
        - {key: example.com/gpu-missing, effect: NoSchedule}
      conditions:
        - type: GPUMissing
          reason: FewerThanExpected
          messageExpression: rule.matched.gpus + " of " + node.label["example.com/expected-gpus"] + " GPUs are on the bus"
