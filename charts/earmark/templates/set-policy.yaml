{{- $agent := dict "root" . "name" "agent" "values" .Values.worker }}
{{- $policy := dict "root" . "name" "plain-sets" }}
{{- if and .Values.admissionPolicy.enable (or .Values.worker.enable .Values.operator.enable) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
{{ include "earmark.clusterMetadata" $policy }}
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
      expression: {{ printf "request.userInfo.username == 'system:serviceaccount:%s:%s'" (include "earmark.namespace" .) (include "earmark.serviceAccountName" $agent) | quote }}
  # A set serves many nodes. A finalizer would keep a wrong one in place, and an owner would take a right one away.
  validations:
    - expression: size(dyn(object.metadata).?finalizers.orValue([])) == 0 && size(dyn(object.metadata).?ownerReferences.orValue([])) == 0
      reason: Forbidden
      message: a FeatureSet may have no finalizers and no owners
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
{{ include "earmark.clusterMetadata" $policy }}
spec:
  policyName: {{ include "earmark.objectName" $policy }}
  validationActions: [Deny]
{{- end }}
