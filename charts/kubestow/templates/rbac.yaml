apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
---
# The controller cannot change any pod, workload or node.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- include "kubestow.clusterMetadata" . | nindent 2 }}
rules:
- apiGroups: [kubestow.dev]
  resources: [placementpolicies, clusterplacementpolicies]
  verbs: [list, watch]
- apiGroups: [kubestow.dev]
  resources: [placementpolicies/status, clusterplacementpolicies/status]
  verbs: [patch]
# A pod's namespace and owners; get is for those that are newer than the cache.
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [apps]
  resources: [deployments, replicasets, statefulsets]
  verbs: [get, list, watch]
- apiGroups: [batch]
  resources: [cronjobs, jobs]
  verbs: [get, list, watch]
- apiGroups: [argoproj.io]
  resources: [rollouts]
  verbs: [get, list, watch]
# What status counts, and what decides whether a pod finds a node.
- apiGroups: [""]
  resources: [limitranges, nodes, persistentvolumeclaims, persistentvolumes, pods]
  verbs: [list, watch]
- apiGroups: [apps]
  resources: [daemonsets]
  verbs: [list, watch]
- apiGroups: [node.k8s.io]
  resources: [runtimeclasses]
  verbs: [list, watch]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [list, watch]
- apiGroups: [storage.k8s.io]
  resources: [storageclasses]
  verbs: [list, watch]
- apiGroups: [events.k8s.io]
  resources: [events]
  verbs: [create, patch]
# To publish its certificate authorities.
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  resourceNames: [kubestow]
  verbs: [get, list, watch, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "kubestow.clusterMetadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubestow}
subjects:
- {kind: ServiceAccount, name: kubestow, namespace: {{ .Release.Namespace | quote }}}
---
# RBAC cannot limit create to a name, so give the release a namespace of its own.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
rules:
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [kubestow]
  verbs: [get, list, watch, update]
- apiGroups: [""]
  resources: [secrets]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [kubestow]
  verbs: [get, update]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: kubestow}
subjects:
- {kind: ServiceAccount, name: kubestow, namespace: {{ .Release.Namespace | quote }}}
