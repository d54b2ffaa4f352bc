apiVersion: kubestow.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  name: infra
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: kubestow
        args: [render, --krm-function]
spec:
  match:
    namespaces: [shop]
  merge:
    nodeSelector: {pool: infra}
