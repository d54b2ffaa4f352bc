kube:
  podAntiAffinityTopologyKey: topology.kubernetes.io/zone
sizing:
  router:
    count: 2
    affinity: {}
  diego_cell:
    count: 3
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
          - matchExpressions:
            - {key: pool, operator: In, values: [cells]}
