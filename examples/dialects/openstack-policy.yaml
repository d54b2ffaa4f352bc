# The OpenStack operators' default, and the overrides proposed for them, as a policy.
apiVersion: kubestow.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: openstack
  namespace: openstack
spec:
  defaults:
    spread: [{over: node}]
  workloads:
  - name: keystone
    # antiAffinity.preferred takes the place of the default.
    replace:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 70
            podAffinityTerm: {topologyKey: topology.kubernetes.io/zone}
    # antiAffinity.required, and both rules of affinity, stand beside what is there.
    merge:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 20
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector:
                matchLabels: {service: memcached}
