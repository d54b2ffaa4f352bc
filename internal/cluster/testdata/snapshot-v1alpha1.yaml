apiVersion: kubestow.dev/v1alpha1
kind: Snapshot
metadata:
  name: cluster
unseen:
- except:
  - shop
  resource: services
---
apiVersion: v1
kind: Node
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  labels:
    kubernetes.io/hostname: worker-1
    node-role.kubernetes.io/worker: ""
    rack: "010"
    spot: "no"
  name: worker-1
spec:
  taints:
  - effect: NoSchedule
    key: infra
status:
  allocatable:
    cpu: 3920m
    example.com/gpu: "0"
    memory: 15Gi
    pods: "110"
  conditions:
  - status: "True"
    type: Ready
  images:
  - names:
    - example.com/web:1
    sizeBytes: 90000000
---
apiVersion: kubestow.dev/v1alpha1
kind: ClusterPlacementPolicy
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  name: clear
spec:
  replace:
    affinity:
      podAntiAffinity: {}
    nodeSelector: {}
    tolerations: []
---
apiVersion: v1
kind: PersistentVolume
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  name: disk
spec:
  claimRef:
    name: data
    namespace: shop
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - key: rack
          operator: In
          values:
          - "010"
status:
  phase: Bound
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  name: all
  namespace: shop
spec:
  maxUnavailable: 0
  selector: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    kubestow.dev/ignore: drain-stuck
  creationTimestamp: "2026-01-01T00:00:00Z"
  name: web
  namespace: shop
spec:
  replicas: 0
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 0
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - image: example.com/web:1
        name: web
        ports:
        - containerPort: 443
          hostPort: 443
        resources:
          requests:
            cpu: 100m
      topologySpreadConstraints:
      - labelSelector: {}
        maxSkew: 1
        topologyKey: rack
        whenUnsatisfiable: DoNotSchedule
      volumes:
      - name: data
        persistentVolumeClaim:
          claimName: data
---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata:
  creationTimestamp: "2026-01-01T00:00:00Z"
  name: api
  namespace: shop
spec:
  replicas: null
  selector: null
  strategy:
    blueGreen: {}
    canary:
      maxSurge: null
      maxUnavailable: null
  template:
    metadata: {}
    spec:
      containers:
      - name: api
        resources: {}
  workloadRef: null
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  creationTimestamp: "2026-01-02T00:00:00Z"
  name: web-2
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: Deployment
    name: web
---
apiVersion: v1
kind: Pod
metadata:
  creationTimestamp: "2026-01-02T00:00:00Z"
  labels:
    app: web
    pod-template-hash: "2"
  name: web-2-x
  namespace: shop
  ownerReferences:
  - apiVersion: apps/v1
    controller: true
    kind: ReplicaSet
    name: web-2
spec:
  containers:
  - image: example.com/web:1
    name: web
    ports:
    - containerPort: 443
      hostPort: 443
    resources:
      requests:
        cpu: 100m
  nodeName: worker-1
  priority: 0
  topologySpreadConstraints:
  - labelSelector: {}
    maxSkew: 1
    topologyKey: rack
    whenUnsatisfiable: DoNotSchedule
  volumes:
  - name: data
    persistentVolumeClaim:
      claimName: data
status:
  conditions:
  - status: "False"
    type: Ready
  phase: Running
