apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
spec:
  replicas: 3
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      nodeSelector:
        kubernetes.io/os: linux # no Windows image yet
      containers:
      - name: api
        image: registry.example/api:1.4
