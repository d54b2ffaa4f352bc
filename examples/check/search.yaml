# Five replicas, evenly over the nodes. On cluster.yaml the control-plane node
# counts as an empty one, which caps every worker at one replica.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: search
spec:
  replicas: 5
  selector:
    matchLabels:
      app: search
  template:
    metadata:
      labels:
        app: search
    spec:
      topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: kubernetes.io/hostname
        whenUnsatisfiable: DoNotSchedule
        labelSelector:
          matchLabels:
            app: search
      containers:
      - name: search
        image: registry.example.com/shop/search:3.1.0
