apiVersion: kubestow.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  name: pool
spec:
  merge:
    nodeSelector: {pool: infra}
