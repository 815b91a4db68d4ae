# Generated from charts/earmark by make generate. Do not edit.
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: earmark-controller
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: controller
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: "earmark"
      app.kubernetes.io/instance: "earmark"
      earmark.dev/component: controller
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/instance: earmark
    app.kubernetes.io/name: earmark
    app.kubernetes.io/version: v0.1.0
    earmark.dev/component: agent
  name: earmark-agent
  namespace: earmark
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/instance: earmark
    app.kubernetes.io/name: earmark
    app.kubernetes.io/version: v0.1.0
    earmark.dev/component: controller
  name: earmark-controller
  namespace: earmark
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/instance: earmark
    app.kubernetes.io/name: earmark
    app.kubernetes.io/version: v0.1.0
    earmark.dev/component: topology
  name: earmark-topology
  namespace: earmark
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: earmark-agent
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: agent
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
data:
  nfd-worker.conf: '{}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: earmark-controller
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: controller
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
data:
  nfd-master.conf: '{}'
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: earmark-topology
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: topology
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
data:
  nfd-topology-updater.conf: '{}'
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: earmark-agent
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: agent
    app.kubernetes.io/version: "v0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: earmark-controller
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: controller
    app.kubernetes.io/version: "v0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [nodes/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeatures]
    verbs: [get, list, watch, patch, delete]
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturerules]
    verbs: [list, watch]
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturerules/status]
    verbs: [patch]
  - apiGroups: [earmark.dev]
    resources: [featuresets]
    verbs: [get, list, watch, delete]
  - apiGroups: [earmark.dev]
    resources: [noderules]
    verbs: [list, watch]
  - apiGroups: [earmark.dev]
    resources: [noderules/status]
    verbs: [patch]
  - apiGroups: [topology.node.k8s.io]
    resources: [noderesourcetopologies]
    verbs: [get, list, watch, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
    resourceNames:
      - nodefeatures.nfd.k8s-sigs.io
      - nodefeaturerules.nfd.k8s-sigs.io
      - nodefeaturegroups.nfd.k8s-sigs.io
      - featuresets.earmark.dev
      - noderules.earmark.dev
      - noderesourcetopologies.topology.node.k8s.io
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: earmark-topology
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: topology
    app.kubernetes.io/version: "v0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
  - apiGroups: [topology.node.k8s.io]
    resources: [noderesourcetopologies]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [nodes/configz]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: earmark-agent
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: agent
    app.kubernetes.io/version: "v0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: earmark-agent
subjects:
  - kind: ServiceAccount
    name: "earmark-agent"
    namespace: "earmark"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: earmark-controller
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: controller
    app.kubernetes.io/version: "v0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: earmark-controller
subjects:
  - kind: ServiceAccount
    name: "earmark-controller"
    namespace: "earmark"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: earmark-topology
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: topology
    app.kubernetes.io/version: "v0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: earmark-topology
subjects:
  - kind: ServiceAccount
    name: "earmark-topology"
    namespace: "earmark"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: earmark-agent
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: agent
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
rules:
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeatures]
    # Some clusters let only those who may delete an object change its owners.
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [earmark.dev]
    resources: [featuresets]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: earmark-controller
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: controller
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturegroups]
    verbs: [list, watch]
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturegroups/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, update]
    resourceNames: ["earmark-effective-config"]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: earmark-agent
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: agent
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: earmark-agent
subjects:
  - kind: ServiceAccount
    name: "earmark-agent"
    namespace: "earmark"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: earmark-controller
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: controller
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: earmark-controller
subjects:
  - kind: ServiceAccount
    name: "earmark-controller"
    namespace: "earmark"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: earmark-agent
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: agent
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
spec:
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
  selector:
    matchLabels:
      app.kubernetes.io/name: "earmark"
      app.kubernetes.io/instance: "earmark"
      earmark.dev/component: agent
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: earmark
        app.kubernetes.io/name: earmark
        earmark.dev/component: agent
      annotations:
        checksum/config: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
    spec:
      serviceAccountName: "earmark-agent"
      enableServiceLinks: false
      dnsPolicy: ClusterFirstWithHostNet
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - {operator: Exists}
      containers:
        - name: agent
          image: "localhost/earmark:v0.1.0"
          imagePullPolicy: IfNotPresent
          command: ["/earmark-agent"]
          args:
            - -port=8080
            - -host-root=/host
            - -owner-refs=node
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          startupProbe:
            failureThreshold: 150
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 5m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: config
              mountPath: /etc/kubernetes/node-feature-discovery/nfd-worker.conf
              subPath: nfd-worker.conf
              readOnly: true
            - {name: host-sys, mountPath: "/host/sys", readOnly: true}
            - {name: host-boot, mountPath: "/host/boot", readOnly: true}
            - {name: host-etc, mountPath: "/host/etc", readOnly: true}
            - {name: host-lib, mountPath: "/host/lib", readOnly: true}
            - {name: host-usr-lib, mountPath: "/host/usr/lib", readOnly: true}
      volumes:
        - name: config
          configMap:
            name: earmark-agent
        - name: host-sys
          hostPath:
            path: "/sys"
        - name: host-boot
          hostPath:
            path: "/boot"
        - name: host-etc
          hostPath:
            path: "/etc"
        - name: host-lib
          hostPath:
            path: "/lib"
        - name: host-usr-lib
          hostPath:
            path: "/usr/lib"
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: earmark-topology
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: topology
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
spec:
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 10%
    type: RollingUpdate
  selector:
    matchLabels:
      app.kubernetes.io/name: "earmark"
      app.kubernetes.io/instance: "earmark"
      earmark.dev/component: topology
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: earmark
        app.kubernetes.io/name: earmark
        earmark.dev/component: topology
      annotations:
        checksum/config: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
    spec:
      serviceAccountName: "earmark-topology"
      enableServiceLinks: false
      dnsPolicy: ClusterFirstWithHostNet
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - {operator: Exists}
      containers:
        - name: topology
          image: "localhost/earmark:v0.1.0"
          imagePullPolicy: IfNotPresent
          command: ["/earmark-topology"]
          args:
            - -port=8080
            - -host-root=/host
            - -sleep-interval=60s
            - -watch-namespace=*
            - -pods-fingerprint=true
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - name: NODE_ADDRESS
              valueFrom:
                fieldRef:
                  fieldPath: status.hostIP
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          startupProbe:
            failureThreshold: 150
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
          resources:
            limits:
              memory: 128Mi
            requests:
              cpu: 10m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsUser: 0
            seccompProfile:
              type: RuntimeDefault
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: config
              mountPath: /etc/kubernetes/node-feature-discovery/nfd-topology-updater.conf
              subPath: nfd-topology-updater.conf
              readOnly: true
            - {name: host-sys, mountPath: "/host/sys", readOnly: true}
            - {name: kubelet-state, mountPath: "/host/var/lib/kubelet", readOnly: true}
      volumes:
        - name: config
          configMap:
            name: earmark-topology
        - name: host-sys
          hostPath:
            path: "/sys"
        - name: kubelet-state
          hostPath:
            path: "/var/lib/kubelet"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: earmark-controller
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: controller
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: "earmark"
      app.kubernetes.io/instance: "earmark"
      earmark.dev/component: controller
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: earmark
        app.kubernetes.io/name: earmark
        earmark.dev/component: controller
      annotations:
        checksum/config: 44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a
    spec:
      serviceAccountName: "earmark-controller"
      enableServiceLinks: false
      dnsPolicy: ClusterFirstWithHostNet
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: node-role.kubernetes.io/control-plane
                operator: Exists
            weight: 1
      tolerations:
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
          operator: Exists
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
        - {key: node.kubernetes.io/out-of-service, operator: Exists, effect: NoExecute, tolerationSeconds: 0}
        - {key: earmark.dev/undiscovered, operator: Exists}
        - {operator: Exists, effect: NoExecute}
      containers:
        - name: controller
          image: "localhost/earmark:v0.1.0"
          imagePullPolicy: IfNotPresent
          command: ["/earmark","controller"]
          args:
            - -port=8080
            - -enable-leader-election
            - -gc-interval=1h
            - -gc-grace=5m
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
          ports:
            - {name: http, containerPort: 8080}
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          startupProbe:
            failureThreshold: 150
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 2
          resources:
            limits:
              memory: 1Gi
            requests:
              cpu: 100m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
              - ALL
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - name: config
              mountPath: /etc/kubernetes/node-feature-discovery/nfd-master.conf
              subPath: nfd-master.conf
              readOnly: true
      volumes:
        - name: config
          configMap:
            name: earmark-controller
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: earmark-own-node
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: own-node
    app.kubernetes.io/version: "v0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [nfd.k8s-sigs.io]
        apiVersions: ["*"]
        resources: [nodefeatures]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [topology.node.k8s.io]
        apiVersions: ["*"]
        resources: [noderesourcetopologies]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: earmark-node-accounts
      expression: "request.userInfo.username in [\"system:serviceaccount:earmark:earmark-agent\",\"system:serviceaccount:earmark:earmark-topology\"]"
  variables:
    - name: node
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
    - name: podUID
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/pod-uid'][?0].orValue('')
    - name: objects
      expression: "[dyn(object), dyn(oldObject)].filter(o, o != null)"
    - name: owners
      expression: "object == null ? [] : dyn(object.metadata).?ownerReferences.orValue([])"
    - name: oldOwners
      expression: "oldObject == null ? [] : dyn(oldObject.metadata).?ownerReferences.orValue([])"
  validations:
    - expression: variables.node != ''
      reason: Forbidden
      message: the token is not bound to a pod on a node
    - expression: variables.objects.all(o, o.metadata.name == variables.node)
      reason: Forbidden
      messageExpression: "'metadata.name must be ' + variables.node + ', the node of this pod'"
    # A name too long for a label is written as long_<hash>, which names no Node. Without the label, an object is for no node.
    - expression: >-
        variables.objects.all(o, o.metadata.?labels[?'nfd.node.kubernetes.io/node-name'].orValue(variables.node) == variables.node ||
          size(variables.node) > 63 && o.metadata.labels['nfd.node.kubernetes.io/node-name'].startsWith('long_'))
      reason: Forbidden
      messageExpression: "'the label nfd.node.kubernetes.io/node-name must name ' + variables.node + ', the node of this pod'"
    # A Node owner is checked by name alone. A Node that registers again has a UID that the token will not carry for
    # up to an hour, and a wrong UID does no more than get the writer's own object collected.
    # Owners that the object already has may stay, so that one written by NFD can be taken over.
    - expression: >-
        variables.owners.all(r, r in variables.oldOwners || !r.?blockOwnerDeletion.orValue(false) && (
          r.apiVersion == 'v1' && r.kind == 'Node' && r.name == variables.node ||
          request.resource.resource == 'nodefeatures' && (
            r.apiVersion == 'v1' && r.kind == 'Pod' && r.uid == variables.podUID ||
            r.apiVersion == 'apps/v1' && r.kind == 'DaemonSet' && r.name == 'earmark-agent')))
      reason: Forbidden
      messageExpression: "'metadata.ownerReferences may name only the Node ' + variables.node + ' or, on a NodeFeature, this pod or its DaemonSet, and may not block their deletion'"
    - expression: variables.oldOwners.all(r, r.kind != 'Node' || r.name == variables.node)
      reason: Forbidden
      message: the object is owned by another Node
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: earmark-plain-sets
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: plain-sets
    app.kubernetes.io/version: "v0.1.0"
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [earmark.dev]
        apiVersions: ["*"]
        resources: [featuresets]
        operations: [CREATE]
  matchConditions:
    - name: earmark-agent-account
      expression: "request.userInfo.username == 'system:serviceaccount:earmark:earmark-agent'"
  # A set serves many nodes. A finalizer would keep a wrong one in place, and an owner would take a right one away.
  validations:
    - expression: size(dyn(object.metadata).?finalizers.orValue([])) == 0 && size(dyn(object.metadata).?ownerReferences.orValue([])) == 0
      reason: Forbidden
      message: a FeatureSet may have no finalizers and no owners
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: earmark-own-node
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: own-node
    app.kubernetes.io/version: "v0.1.0"
spec:
  policyName: earmark-own-node
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: earmark-plain-sets
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: plain-sets
    app.kubernetes.io/version: "v0.1.0"
spec:
  policyName: earmark-plain-sets
  validationActions: [Deny]
