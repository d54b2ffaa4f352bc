# A cluster in brief: general nodes that grow, and one fixed node with GPUs.
apiVersion: kubestow.dev/v1alpha1
kind: NodeGroup
metadata:
  name: general
spec:
  zones: [eu-west-1a, eu-west-1b, eu-west-1c]
  nodesPerZone: 1
  maxNodesPerZone: 10
  labels: {pool: general}
  allocatable: {cpu: "8", memory: 32Gi}
---
apiVersion: kubestow.dev/v1alpha1
kind: NodeGroup
metadata:
  name: gpu
spec:
  zones: [eu-west-1a]
  labels: {pool: gpu}
  taints: [{key: nvidia.com/gpu, effect: NoSchedule}]
  allocatable: {cpu: "16", memory: 64Gi, nvidia.com/gpu: "2"}
