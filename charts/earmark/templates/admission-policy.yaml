{{- $agent := dict "root" . "name" "agent" "values" .Values.worker }}
{{- $topology := dict "root" . "name" "topology" "values" .Values.topologyUpdater }}
{{- $policy := dict "root" . "name" "own-node" }}
{{- $users := list }}
{{- range list $agent $topology }}
{{- if or .values.enable $.Values.operator.enable }}
{{- $users = append $users (printf "system:serviceaccount:%s:%s" (include "earmark.namespace" $) (include "earmark.serviceAccountName" .)) }}
{{- end }}
{{- end }}
{{- if and .Values.admissionPolicy.enable $users }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "earmark.clusterMetadata" $policy }}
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
      expression: {{ printf "request.userInfo.username in %s" (toJson $users) | quote }}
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
            r.apiVersion == 'apps/v1' && r.kind == 'DaemonSet' && r.name == '{{ include "earmark.objectName" $agent }}')))
      reason: Forbidden
      messageExpression: "'metadata.ownerReferences may name only the Node ' + variables.node + ' or, on a NodeFeature, this pod or its DaemonSet, and may not block their deletion'"
    - expression: variables.oldOwners.all(r, r.kind != 'Node' || r.name == variables.node)
      reason: Forbidden
      message: the object is owned by another Node
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "earmark.clusterMetadata" $policy }}
spec:
  policyName: {{ include "earmark.objectName" $policy }}
  validationActions: [Deny]
{{- end }}
