# Matches on any Linux machine.
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: demo
spec:
  rules:
    - name: linux
      labels:
        example.com/linux: "true"
        example.com/kernel-major: "@kernel.version.major"
      matchFeatures:
        - feature: kernel.version
          matchExpressions:
            major: {op: Ge, value: ["3"]}
