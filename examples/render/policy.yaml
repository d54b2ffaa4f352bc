# Run everything on the infra pool, spread over its nodes.
# The webhook is on every request's path, so its zones are a hard rule.
apiVersion: kubestow.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  name: infra
spec:
  defaults:
    spread: [{over: node}]
  merge:
    nodeSelector: {pool: infra}
  workloads:
  - name: webhook
    merge:
      spread: [{over: zone, required: true}]
