apiVersion: nfd.k8s-sigs.io/v1alpha1
kind: NodeFeatureRule
metadata: {name: fleet}
spec:
  rules:
    - name: everything
      labels: {plain: "true", example.com/kernel: "@kernel.version.major"}
      annotations: {example.com/note: "from a rule"}
      extendedResources: {example.com/widgets: "@fake.attribute.attr_3"}
      taints:
        - {key: example.com/special, value: "yes", effect: NoSchedule}
        - {key: example.com/evict, effect: NoExecute}
      matchFeatures: [{feature: fake.flag, matchExpressions: {flag_1: {op: Exists}}}]
    # These features are large enough to be shared, so a master that read the compact form would lose the label.
    - name: shared
      labels: {example.com/shared: "true"}
      matchFeatures: [{feature: cpu.cpuid, matchName: {op: Exists}}, {feature: kernel.config, matchName: {op: Exists}}]
    # A master that read two NodeFeatures of a node would count twice.
    - name: count
      labelsTemplate: "example.com/instances={{ len .fake.instance }}"
      matchFeatures: [{feature: fake.instance, matchExpressions: {name: {op: Exists}}}]
