# Keeps the replicas of every workload apart, unless it has rules of its own for that.
apiVersion: kubestow.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  name: spread
spec:
  mode: Audit
  defaults:
    spread: [{over: node}, {over: zone}]
