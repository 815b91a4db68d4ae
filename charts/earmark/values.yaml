# Values have the names of NFD's chart: master is the controller, worker the agent, topologyUpdater the exporter.
# Every component also takes priorityClassName, podSecurityContext, initContainers, extraVolumes, extraVolumeMounts,
# hostNetwork, hostUsers, dnsPolicy, startupProbe, livenessProbe, readinessProbe, revisionHistoryLimit,
# networkPolicy.ingress and .egress, and deploymentAnnotations or daemonsetAnnotations.

image:
  # No image is published. Build one with `make image`, and name it here.
  repository: localhost/earmark
  # Defaults to the chart's appVersion.
  tag: ""
  # Beats the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []
global: {}

nameOverride: ""
fullnameOverride: ""
namespaceOverride: ""
priorityClassName: ""

# Passed to the controller and the agent.
featureGates: {}

# Remove all that Earmark wrote on the Nodes when the chart is uninstalled.
postDeleteCleanup: false

# Let each agent and exporter write only the objects of its own node.
admissionPolicy:
  enable: true

master:
  enable: true
  replicaCount: 1
  # The configuration file, as an object.
  config: {}
  # These become flags when set, and so beat config.
  instance: ""
  extraLabelNs: []
  denyLabelNs: []
  enableTaints: false
  resyncPeriod: ""
  nfdApiParallelism: null
  # On top of those for every NoExecute taint and for earmark.dev/undiscovered.
  tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
  affinity:
    nodeAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 1
          preference:
            matchExpressions:
              - {key: node-role.kubernetes.io/control-plane, operator: Exists}
  podDisruptionBudget: {enable: true}
  # Metrics and health.
  port: 8080
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {memory: 1Gi}
  nodeSelector: {}
  # On the pods.
  annotations: {}
  labels: {}
  extraArgs: []
  extraEnvs: []
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  serviceAccount: {create: true, name: "", annotations: {}}
  rbac: {create: true}
  networkPolicy: {enabled: false}

# Garbage collection is part of the controller.
gc:
  enable: true
  interval: 1h
  # How long an object must have been orphaned.
  grace: 5m

worker:
  enable: true
  # The configuration file, as an object. Quote numbers and booleans in sources.custom, .pci and .usb: Helm reads 0300 as 192.
  config: {}
  # The owners of a node's NodeFeature: any of node, pod and ds.
  ownerRefs: [node]
  # Look for the kernel's configuration in /usr/src too.
  mountUsrSrc: false
  # If this is off, list the taints of your rules in tolerations, or they will push the agent out.
  tolerateAllTaints: true
  tolerations: []
  affinity: {}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%}
  # Metrics and health.
  port: 8080
  resources:
    requests: {cpu: 5m, memory: 32Mi}
    limits: {memory: 128Mi}
  nodeSelector: {}
  # On the pods.
  annotations: {}
  labels: {}
  extraArgs: []
  extraEnvs: []
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  serviceAccount: {create: true, name: "", annotations: {}}
  rbac: {create: true}
  networkPolicy: {enabled: false}

topologyUpdater:
  enable: false
  # The configuration file, as an object.
  config: {}
  updateInterval: 60s
  watchNamespace: "*"
  podSetFingerprint: true
  kubeletStateDir: /var/lib/kubelet
  # Defaults to pod-resources/kubelet.sock in kubeletStateDir.
  kubeletPodResourcesSockPath: ""
  # By default the exporter asks the kubelet, and else reads config.yaml in kubeletStateDir.
  kubeletConfigPath: ""
  tolerateAllTaints: true
  tolerations: []
  affinity: {}
  updateStrategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 10%}
  # Metrics and health.
  port: 8080
  resources:
    requests: {cpu: 10m, memory: 32Mi}
    limits: {memory: 128Mi}
  nodeSelector: {}
  # On the pods.
  annotations: {}
  labels: {}
  extraArgs: []
  extraEnvs: []
  securityContext:
    # Only root may open the kubelet's socket.
    runAsUser: 0
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  serviceAccount: {create: true, name: "", annotations: {}}
  rbac: {create: true}
  networkPolicy: {enabled: false}

# Install the operator in place of the three workloads above. Their service accounts and RBAC still come from here.
operator:
  enable: false
  nodeFeatureDiscovery:
    create: false
    spec: {}
  tolerations: []
  affinity: {}
  # Metrics and health.
  port: 8080
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  # On the pods.
  annotations: {}
  labels: {}
  extraArgs: []
  extraEnvs: []
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  serviceAccount: {create: true, name: "", annotations: {}}
  rbac: {create: true}
  networkPolicy: {enabled: false}

# Cluster API's Machine sync and health checks, for a management cluster.
machines:
  enable: false
  # auto leaves Cluster API's own work to its manager, if that is installed. The others are beside and take-over.
  mode: auto
  # Report health verdicts, but mark no Machine.
  reportOnly: false
  # Unanchored regular expressions for more keys to copy from Machines to Nodes, in every Cluster.
  additionalSyncMachineLabels: []
  additionalSyncMachineAnnotations: []
  # The API groups of infrastructure machines and control planes, which are only read.
  providerGroups: [infrastructure.cluster.x-k8s.io, controlplane.cluster.x-k8s.io]
  # The templates and requests of external remediation, which may be read, created and deleted.
  remediations:
    - apiGroup: infrastructure.cluster.x-k8s.io
      resources: [metal3remediationtemplates, metal3remediations]
  replicaCount: 1
  tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
  affinity: {}
  podDisruptionBudget: {enable: true}
  # Metrics and health.
  port: 8080
  resources:
    requests: {cpu: 50m, memory: 128Mi}
    limits: {memory: 512Mi}
  nodeSelector: {}
  # On the pods.
  annotations: {}
  labels: {}
  extraArgs: []
  extraEnvs: []
  securityContext:
    runAsNonRoot: true
    allowPrivilegeEscalation: false
    readOnlyRootFilesystem: true
    capabilities: {drop: [ALL]}
    seccompProfile: {type: RuntimeDefault}
  serviceAccount: {create: true, name: "", annotations: {}}
  rbac: {create: true}
  networkPolicy: {enabled: false}

prometheus:
  # A PodMonitor for all components. This and alerts need the Prometheus operator's CRDs.
  enable: false
  scrapeInterval: 10s
  labels: {}
  alerts:
    enable: false
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enable: false
    labels: {grafana_dashboard: "1"}
