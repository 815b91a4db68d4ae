apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
tlsCertFile: /run/realnode/kubelet.crt
tlsPrivateKeyFile: /run/realnode/kubelet.key
authentication:
  x509: {clientCAFile: /run/realnode/ca.crt}
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
makeIPTablesUtilChains: false
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volumeplugins
imageGCHighThresholdPercent: 100 # nothing can be pulled again
evictionHard: {memory.available: 100Mi}
cpuManagerPolicy: static
systemReserved: {cpu: 100m} # keeps one CPU out of the static policy's pool
topologyManagerPolicy: best-effort
