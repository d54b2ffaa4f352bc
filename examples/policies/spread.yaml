# Keep every workload's replicas apart, unless it sees to that itself.
apiVersion: kubestow.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  name: spread
spec:
  defaults:
    spread: [{over: node}, {over: zone}]
