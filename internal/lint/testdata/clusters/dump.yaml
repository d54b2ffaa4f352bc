apiVersion: v1
kind: Node
metadata: {name: n1, creationTimestamp: "2026-01-05T10:00:00Z"}
status: {allocatable: {cpu: "4", memory: 16Gi, pods: "110"}}
