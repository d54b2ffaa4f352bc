# A patch cannot copy each workload's selector, so it names the label instead.
resources: [objects.yaml]
patches:
- target: {kind: Deployment}
  patch: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: any}
    spec:
      template:
        spec:
          nodeSelector: {tier: placed}
          tolerations: [{key: tier, operator: Exists}]
          affinity:
            podAntiAffinity:
              preferredDuringSchedulingIgnoredDuringExecution:
              - weight: 100
                podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {}, matchLabelKeys: [app]}
              - weight: 50
                podAffinityTerm: {topologyKey: topology.kubernetes.io/zone, labelSelector: {}, matchLabelKeys: [app]}
