apiVersion: topology.openstack.org/v1beta1
kind: Topology
metadata:
  name: zones
  namespace: openstack
spec:
  topologySpreadConstraints:
  - maxSkew: 1
    topologyKey: topology.kubernetes.io/zone
    whenUnsatisfiable: DoNotSchedule
