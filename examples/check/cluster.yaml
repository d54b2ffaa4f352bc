# Three workers, one in each zone, and a control-plane node that takes no workloads.
apiVersion: kubestow.dev/v1alpha1
kind: NodeGroup
metadata:
  name: worker
spec:
  zones: [a, b, c]
  nodesPerZone: 1
  allocatable: {cpu: "8", memory: 32Gi}
---
apiVersion: kubestow.dev/v1alpha1
kind: NodeGroup
metadata:
  name: control
spec:
  zones: [a]
  labels:
    node-role.kubernetes.io/control-plane: ""
  taints:
  - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
  allocatable: {cpu: "4", memory: 16Gi}
