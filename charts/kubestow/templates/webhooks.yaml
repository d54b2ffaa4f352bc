apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  {{- include "kubestow.clusterMetadata" . | nindent 2 }}
webhooks:
- name: pods.kubestow.dev
  clientConfig:
    {{- include "kubestow.clientConfig" (dict "namespace" .Release.Namespace "path" "/place-pod") | nindent 4 }}
  admissionReviewVersions: [v1]
  rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE], scope: Namespaced}
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ append (.Values.excludedNamespaces | default list) .Release.Namespace | uniq | sortAlpha | toJson }}
  # A new node's agents should not even wait for the webhook. Only the DaemonSet controller
  # sets this label, and a match condition would add 3% to the creation of every pod.
  objectSelector:
    matchExpressions:
    - {key: pod-template-generation, operator: DoesNotExist}
  failurePolicy: Ignore
  timeoutSeconds: 3
  reinvocationPolicy: Never
  sideEffects: NoneOnDryRun
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  {{- include "kubestow.clusterMetadata" . | nindent 2 }}
webhooks:
- name: policies.kubestow.dev
  clientConfig:
    {{- include "kubestow.clientConfig" (dict "namespace" .Release.Namespace "path" "/validate-policy") | nindent 4 }}
  admissionReviewVersions: [v1]
  rules:
  - apiGroups: [kubestow.dev]
    apiVersions: [v1alpha1]
    resources: [placementpolicies, clusterplacementpolicies]
    operations: [CREATE, UPDATE]
  # A policy that gets in unchecked is not used unless it is valid: see its Accepted condition.
  failurePolicy: Ignore
  timeoutSeconds: 10
  sideEffects: None
