# Reports an InfiniBand port that is not active, on nodes where every port is cabled.
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata:
  name: infiniband-port-down
spec:
  nodeSelector:
    matchLabels:
      example.com/fabric: infiniband
  rules:
    - name: down
      matchFeatures:
        - feature: infiniband.port
          matchExpressions:
            link_layer: {op: In, value: [InfiniBand]}
            state: {op: NotIn, value: [ACTIVE]}
      for: 1m
      conditions:
        - type: InfiniBandPortDown
          reason: PortNotActive
          messageExpression: |
            infiniband.port.filter(p, p.link_layer == "InfiniBand" && p.state != "ACTIVE")
              .map(p, p.device + "/" + p.port + " is " + p.state).join(", ")
