apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: everything
spec:
  rules:
  - name: place
    match:
      any:
      - resources: {kinds: [Deployment]}
    mutate:
      patchStrategicMerge:
        spec:
          template:
            spec:
              nodeSelector: {tier: placed}
              tolerations: [{key: tier, operator: Exists}]
              affinity:
                podAntiAffinity:
                  preferredDuringSchedulingIgnoredDuringExecution:
                  - weight: 100
                    podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: "{{request.object.spec.selector}}"}
                  - weight: 50
                    podAffinityTerm: {topologyKey: topology.kubernetes.io/zone, labelSelector: "{{request.object.spec.selector}}"}
