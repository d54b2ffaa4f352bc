# Four nodes in three zones, one of them kept for batch work.
apiVersion: kubestow.dev/v1alpha1
kind: NodeGroup
metadata:
  name: worker
spec:
  zones: [a, b, c]
  allocatable: {cpu: "4", memory: 16Gi}
---
apiVersion: v1
kind: Node
metadata:
  name: batch-a-1
  labels: {topology.kubernetes.io/zone: a}
spec:
  taints: [{key: batch, effect: NoSchedule}]
status:
  allocatable: {cpu: "16", memory: 64Gi}
