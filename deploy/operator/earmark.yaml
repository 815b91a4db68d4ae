# Generated from charts/earmark by make generate. Do not edit.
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
    earmark.dev/component: operator
  name: earmark-operator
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
  name: earmark-operator
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: operator
    app.kubernetes.io/version: "v0.1.0"
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list, watch]
  - apiGroups: [nfd.k8s-sigs.io]
    resources: [nodefeaturerules]
    verbs: [list, watch]
  - apiGroups: [earmark.dev]
    resources: [noderules]
    verbs: [list, watch]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
    resourceNames: [nodefeaturerules.nfd.k8s-sigs.io, noderules.earmark.dev]
  - apiGroups: [topology.node.k8s.io]
    resources: [noderesourcetopologies]
    verbs: [list, delete]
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
  name: earmark-operator
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: operator
    app.kubernetes.io/version: "v0.1.0"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: earmark-operator
subjects:
  - kind: ServiceAccount
    name: "earmark-operator"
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
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: earmark-operator
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: operator
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [nfd.kubernetes.io]
    resources: [nodefeaturediscoveries]
    verbs: [list, watch, patch]
  - apiGroups: [nfd.kubernetes.io]
    resources: [nodefeaturediscoveries/status]
    verbs: [update]
  - apiGroups: [apps]
    resources: [daemonsets, deployments]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [list, watch, create, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, patch]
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
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: earmark-operator
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: operator
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: earmark-operator
subjects:
  - kind: ServiceAccount
    name: "earmark-operator"
    namespace: "earmark"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: earmark-operator
  labels:
    app.kubernetes.io/name: "earmark"
    app.kubernetes.io/instance: "earmark"
    earmark.dev/component: operator
    app.kubernetes.io/version: "v0.1.0"
  namespace: "earmark"
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: "earmark"
      app.kubernetes.io/instance: "earmark"
      earmark.dev/component: operator
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: earmark
        app.kubernetes.io/name: earmark
        earmark.dev/component: operator
    spec:
      serviceAccountName: "earmark-operator"
      enableServiceLinks: false
      dnsPolicy: ClusterFirstWithHostNet
      nodeSelector:
        kubernetes.io/os: linux
      affinity:
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  earmark.dev/component: controller
              topologyKey: kubernetes.io/hostname
            weight: 100
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  k8s-app: kube-dns
              namespaces:
              - kube-system
              topologyKey: kubernetes.io/hostname
            weight: 100
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchLabels:
                app.kubernetes.io/instance: earmark
                app.kubernetes.io/name: earmark
                earmark.dev/component: operator
            topologyKey: kubernetes.io/hostname
      tolerations:
        - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 60}
        - {key: node.kubernetes.io/out-of-service, operator: Exists, effect: NoExecute, tolerationSeconds: 0}
        - {key: earmark.dev/undiscovered, operator: Exists}
        - {operator: Exists, effect: NoExecute}
        - {operator: Exists, effect: NoSchedule}
      containers:
        - name: operator
          image: "localhost/earmark:v0.1.0"
          imagePullPolicy: IfNotPresent
          command: ["/earmark","operator"]
          args:
            - -port=8080
            - -leader-elect
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            - {name: POD_UID, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}
            - name: WATCH_NAMESPACE
              value: earmark
            - name: EARMARK_FULLNAME
              value: earmark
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
              memory: 512Mi
            requests:
              cpu: 10m
              memory: 64Mi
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
