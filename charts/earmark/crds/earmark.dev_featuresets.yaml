---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.22.0
  name: featuresets.earmark.dev
spec:
  group: earmark.dev
  names:
    categories:
    - earmark
    kind: FeatureSet
    listKind: FeatureSetList
    plural: featuresets
    singular: featureset
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.feature
      name: Feature
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          FeatureSet stores one large feature for all the NodeFeatures of its namespace that have it.
          It is named by the hash of its content, and never changes.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: FeatureSetSpec is the content of a FeatureSet.
            properties:
              content:
                description: |-
                  Content is JSON in the form of a NodeFeature's spec.features.
                  As text it costs the API server one field, not thousands.
                maxLength: 1400000
                type: string
              feature:
                description: Feature is the feature's name, such as kernel.config.
                maxLength: 253
                type: string
            required:
            - content
            - feature
            type: object
            x-kubernetes-map-type: atomic
            x-kubernetes-validations:
            - message: a FeatureSet cannot be changed
              rule: self == oldSelf
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources: {}
