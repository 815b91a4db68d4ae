# Apply charts/earmark/crds first. They are left out so that `kubectl delete -k` cannot take your rules with it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../namespace, earmark.yaml]
