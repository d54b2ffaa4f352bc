apiVersion: v1
kind: Node
metadata: {name: control, labels: {kubernetes.io/hostname: control, kubernetes.io/os: linux, kubernetes.io/arch: amd64, node-role.kubernetes.io/control-plane: ""}}
spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: a1, labels: {kubernetes.io/hostname: a1, kubernetes.io/os: linux, kubernetes.io/arch: amd64, topology.kubernetes.io/zone: a, pool: general}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: b1, labels: {kubernetes.io/hostname: b1, kubernetes.io/os: linux, kubernetes.io/arch: amd64, topology.kubernetes.io/zone: b, pool: general}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: c1, labels: {kubernetes.io/hostname: c1, kubernetes.io/os: linux, kubernetes.io/arch: amd64, topology.kubernetes.io/zone: c, pool: general}}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
