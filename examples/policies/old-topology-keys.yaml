# Mend charts that still use topology keys which nodes no longer carry, or all share.
apiVersion: kubestow.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  name: old-topology-keys
spec:
  renameTopologyKeys:
    beta.kubernetes.io/os: kubernetes.io/hostname
    failure-domain.beta.kubernetes.io/zone: topology.kubernetes.io/zone
    failure-domain.beta.kubernetes.io/region: topology.kubernetes.io/region
