apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ExampleClusterTemplate
metadata: {name: any, namespace: peer}
spec: {template: {spec: {size: 1}}}
---
apiVersion: controlplane.cluster.x-k8s.io/v1beta1
kind: ExampleControlPlaneTemplate
metadata: {name: any, namespace: peer}
spec: {template: {spec: {size: 1}}}
---
apiVersion: bootstrap.cluster.x-k8s.io/v1beta1
kind: ExampleConfigTemplate
metadata: {name: any, namespace: peer}
spec: {template: {spec: {size: 1}}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta1
kind: ExampleMachineTemplate
metadata: {name: any, namespace: peer}
spec: {template: {spec: {size: 1}}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: ClusterClass
metadata: {name: class, namespace: peer}
spec:
  infrastructure:
    templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ExampleClusterTemplate, name: any}
  controlPlane:
    templateRef: {apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: ExampleControlPlaneTemplate, name: any}
  workers:
    machineDeployments:
      - class: worker
        bootstrap:
          templateRef: {apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: ExampleConfigTemplate, name: any}
        infrastructure:
          templateRef: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: ExampleMachineTemplate, name: any}
        healthCheck:
          checks:
            unhealthyNodeConditions: [{type: Ready, status: "False", timeoutSeconds: 300}]
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: c
  namespace: peer
  annotations:
    # The manager syncs "both" too, and no Deployment is there to tell Earmark so.
    earmark.dev/sync-machine-labels: ^(rack|both)$
spec:
  topology:
    classRef: {name: class}
    version: v1.34.0
    workers:
      machineDeployments:
        - name: gpu
          class: worker
          replicas: 3
          metadata:
            labels: {rack: "7", both: "7", node-role.kubernetes.io/gpu: ""}
            annotations: {node.cluster.x-k8s.io/note: hello, earmark.dev/scale-from-zero: "true"}
          taints:
            - {key: gpu, value: "true", effect: NoSchedule, propagation: Always}
            - {key: fresh, effect: NoSchedule, propagation: OnInitialization}
