# Spread everything, pin it to the infra pool, and treat the webhook differently.
apiVersion: kubestow.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  name: infra
spec:
  match:
    namespaces: [shop]
  defaults:
    spread:
    - over: node
    - over: zone
  merge:
    nodeSelector: {pool: infra}
    tolerations:
    - {key: infra, operator: Exists}
  workloads:
  - name: webhook
    merge:
      spread:
      - {over: zone, required: true}
