image:
  # No image is published: build the Dockerfile, push it, and name it here.
  repository: kubestow-controller
  # Empty means the chart's appVersion. A digest, if given, is used instead.
  tag: ""
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Every replica admits pods, and one of them writes status.
replicas: 2

# Pods in these namespaces, and in the release's own, never reach the webhook.
excludedNamespaces: [kube-system]

# How long each self-made webhook certificate is valid. It is rotated after a third of that.
certificateLifetime: 8760h

# The port that the API server must be able to reach on the pods.
webhookPort: 9443
metricsPort: 8080
healthPort: 8081
# For control planes that cannot reach pod addresses. Each replica then needs a
# node of its own on which the three ports are free.
hostNetwork: false

# Enough for 100,000 pods.
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 512Mi}

# Pods created while no replica runs miss their placement, so the replicas should
# be among the last pods to be evicted and the first to return.
priorityClassName: system-cluster-critical

nodeSelector: {kubernetes.io/os: linux}
tolerations: []
# Without a podAntiAffinity here, the replicas prefer different nodes and zones.
affinity: {}
topologySpreadConstraints: []

podLabels: {}
podAnnotations: {}

# 0 logs what an operator needs, and 2 adds each changed pod.
logVerbosity: 0

# Whether the built-in roles cover a namespace's PlacementPolicies: reading for
# view, and writing for edit and admin. The ClusterRoles kubestow-view and
# kubestow-edit can also be bound directly.
rbac:
  aggregateToView: true
  aggregateToEdit: true
