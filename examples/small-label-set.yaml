# At most five labels, for clusters whose metrics carry every node label. Turn the built-in labels off in the
# agent's configuration, which leaves all features to rules:
#
#   core:
#     labelSources: [local]
apiVersion: earmark.dev/v1alpha1
kind: NodeRule
metadata:
  name: small-label-set
spec:
  rules:
    - name: basics
      labels:
        cpu-vendor: "@cpu.model.vendor_id"
        memory-gib: "@memory.total.gib"
        os: "@system.osrelease.ID"
    - name: kernel
      when: has(kernel.version.minor)
      labelExpressions:
        kernel: kernel.version.major + "." + kernel.version.minor
    - name: nvme
      labels:
        nvme: "true"
      matchFeatures:
        - feature: storage.disk
          matchExpressions:
            kind: {op: In, value: [nvme]}
