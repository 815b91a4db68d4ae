apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata:
  name: a-mistakes
spec:
  rules:
    - name: misspelt
      labels: {a: "true"}
      matchFeature:
        - feature: pci.device
      when: "true"
    - name: expressions
      labelsTemplate: "{{ range }}"
      matchFeatures:
        - feature: pci.devices
          matchName: {op: InRegexp, value: ["("]}
        - feature: pci.device
          matchExpressions:
            class: {op: In, value: [0300]}
            vendor: {op: In, value: ["0x10DE"]}
            devise: {op: Exists, value: [x]}
            device: {value: []}
        - feature: kernel.loadedmodule
          matchExpressions:
            nvme: {op: Exists}
            vfio-pci: {op: Exists}
        - feature: cpu.cpuid
          matchExpressions:
            AVX2: {op: IsTrue}
        - feature: kernel.config
          matchExpressions:
            CONFIG_NUMA: {op: Exists}
        - feature: rule.matched
          matchExpressions:
            late: {op: Exists}
    - name: outputs
      labels:
        node-role.kubernetes.io/gpu: ""
        spaces: two words
        count: "@pci.device.vendor"
        empty:
      extendedResources:
        example.com/widgets: many
      taints:
        - {key: bare, effect: NoSchedule}
---
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata:
  name: b-mistakes
  annotations:
    earmark.dev/brake-limit: lots
spec:
  rules:
    - when: |
        pci.device.size() > 0 &&
          kernel.version.major > 5
      for: 5 minutes
      vars: {late: "true"}
      conditions:
        - type: Ready
---
apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRules
