# As kubectl get prints it, with SECRET wherever a snapshot must not look.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: worker-1
    creationTimestamp: "2026-01-01T00:00:00Z"
    resourceVersion: "12"
    uid: 7c1e
    annotations: {provider.example/token: SECRET}
    labels: {kubernetes.io/hostname: worker-1, node-role.kubernetes.io/worker: "", spot: "no", rack: "010"}
  spec:
    providerID: SECRET
    taints: [{key: infra, effect: NoSchedule, timeAdded: "2026-01-01T00:00:00Z"}]
  status:
    addresses: [{type: InternalIP, address: SECRET}]
    allocatable: {cpu: 3920m, memory: 15Gi, pods: "110", example.com/gpu: "0"}
    conditions:
    - {type: DiskPressure, status: "False"}
    - {type: Ready, status: "True", lastHeartbeatTime: "2026-01-02T00:00:00Z", message: SECRET}
    images: [{names: [example.com/web:1], sizeBytes: 90000000}]
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    name: web
    namespace: shop
    creationTimestamp: "2026-01-01T00:00:00Z"
    annotations: {kubectl.kubernetes.io/last-applied-configuration: SECRET, kubestow.dev/ignore: drain-stuck}
  spec:
    replicas: 0
    selector: {matchLabels: {app: web}}
    strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 0, maxUnavailable: 25%}}
    template:
      metadata: {labels: {app: web}}
      spec: &web
        topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]
        containers:
        - name: web
          image: example.com/web:1
          args: [SECRET]
          env: [{name: PASSWORD, value: SECRET}]
          ports: [{containerPort: 80}, {containerPort: 443, hostPort: 443}]
          resources: {requests: {cpu: 100m}}
        volumes:
        - {name: keys, secret: {secretName: SECRET}}
        - {name: data, persistentVolumeClaim: {claimName: data}}
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: web-1
    namespace: shop
    creationTimestamp: "2026-01-01T00:00:00Z"
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: 1d2a, controller: true}]
- apiVersion: apps/v1
  kind: ReplicaSet
  metadata:
    name: web-2
    namespace: shop
    creationTimestamp: "2026-01-02T00:00:00Z"
    ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: web, uid: 1d2a, controller: true}]
  spec: {template: {spec: *web}}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web-2-x
    namespace: shop
    creationTimestamp: "2026-01-02T00:00:00Z"
    labels: {app: web, pod-template-hash: "2"}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-2, uid: 9f00, controller: true}]
  spec: {<<: *web, nodeName: worker-1, priority: 0}
  status:
    phase: Running
    podIP: SECRET
    conditions: [{type: Ready, status: "False", message: SECRET}]
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec:
    csi: {driver: disk.example, volumeHandle: SECRET}
    claimRef: {namespace: shop, name: data, uid: 55aa}
    nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: rack, operator: In, values: ["010"]}]}]}}
  status: {phase: Bound}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: all, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec: {maxUnavailable: 0, selector: {}}
  status: {disruptionsAllowed: 0, expectedPods: 1}
- apiVersion: argoproj.io/v1alpha1
  kind: Rollout
  metadata: {name: api, namespace: shop, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec: {strategy: {blueGreen: {activeService: api}}, template: {spec: {containers: [{name: api, command: [SECRET]}]}}}
- apiVersion: kubestow.dev/v1alpha1
  kind: ClusterPlacementPolicy
  metadata: {name: clear, creationTimestamp: "2026-01-01T00:00:00Z"}
  spec:
    replace: {nodeSelector: {}, tolerations: [], affinity: {podAntiAffinity: {}}}
