# Labels the nodes with Linux 5.15 or later. What follows the numbers, such as -427.el9.x86_64, is ignored.
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: minimum-kernel
spec:
  rules:
    - name: kernel-5.15
      labels:
        example.com/kernel-supported: "true"
      matchFeatures:
        - feature: kernel.version
          matchExpressions:
            full: {op: Ge, type: version, value: ["5.15"]}
