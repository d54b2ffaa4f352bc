{{- if hasPrefix "system-" (.Values.priorityClassName | default "") }}
# Some clusters, GKE's among them, allow the system classes only where a quota names them.
apiVersion: v1
kind: ResourceQuota
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
spec:
  hard:
    pods: 1G # a permit, not a limit
  scopeSelector:
    matchExpressions:
    - {scopeName: PriorityClass, operator: In, values: [{{ .Values.priorityClassName }}]}
{{- end }}
