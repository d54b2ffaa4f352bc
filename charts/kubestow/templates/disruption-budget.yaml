apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "kubestow.selector" . | nindent 6 }}
