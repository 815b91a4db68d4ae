# Every switch of a direct install, with values as NFD's users write them.
nameOverride: node-feature-discovery
imagePullSecrets: [{name: pull}]
priorityClassName: system-node-critical
featureGates: {NodeFeatureGroupAPI: true, DisableAutoPrefix: false}
postDeleteCleanup: true
checksumValuesOnly: true
nodeFeatureRule: {createCRD: true}
master:
  instance: blue
  replicaCount: 2
  port: 9001
  extraLabelNs: [a.example.com, b.example.com]
  enableTaints: true
  resyncPeriod: 2h
  nfdApiParallelism: 20
  serviceAccount: {name: nfd, annotations: {example.com/role: "007"}}
  podDisruptionBudget: {enable: true, minAvailable: 1}
  networkPolicy: {enabled: true}
  tolerations: [{operator: Exists, effect: NoExecute}, {key: example.com/infra, operator: Exists}]
  livenessProbe: {grpc: {port: 8082}, initialDelaySeconds: 10}
  revisionHistoryLimit: 0
worker:
  port: 9002
  ownerRefs: [node, pod, ds]
  mountUsrSrc: true
  hostNetwork: true
  labels: {team: "0300", earmark.dev/component: other}
  annotations: {example.com/note: "a: b\n{{ c }}"}
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
  updateStrategy: {type: OnDelete}
  extraVolumes: [{name: custom, configMap: {name: custom}}]
  extraVolumeMounts: [{name: custom, mountPath: /etc/kubernetes/node-feature-discovery/custom.d}]
  config:
    sources:
      pci: {deviceClassWhitelist: ["03", "0300", "0e"]}
      custom: [{name: "on", labelsTemplate: "{{ range .pci.device }}pci-{{ .class }}=yes\n{{ end }}"}]
topologyUpdater:
  enable: true
  createCRDs: true
  port: 9003
  kubeletStateDir: /var/lib/k0s/kubelet
  kubeletPodResourcesSockPath: /run/kubelet/resources.sock
  networkPolicy: {enabled: true}
gc:
  interval: 30m
  replicaCount: 1
  resources: {limits: {memory: 100Mi}}
machines:
  enable: true
  port: 9004
prometheus:
  dashboard: {enable: true}
