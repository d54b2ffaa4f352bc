apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubestow-view
  labels:
    {{- include "kubestow.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: {{ .Values.rbac.aggregateToView | toString | quote }}
rules:
- apiGroups: [kubestow.dev]
  resources: [placementpolicies]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubestow-edit
  labels:
    {{- include "kubestow.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: {{ .Values.rbac.aggregateToEdit | toString | quote }}
rules:
- apiGroups: [kubestow.dev]
  resources: [placementpolicies]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
