apiVersion: rc.app.stacks/v1
kind: RuntimeComponent
metadata:
  name: api
  namespace: shop
spec:
  applicationImage: registry.example/api:1.4
  affinity:
    architecture: [arm64, amd64]
    nodeAffinityLabels:
      tier: gold, silver
  topologySpreadConstraints:
    constraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector:
        matchLabels: {app.kubernetes.io/instance: api}
