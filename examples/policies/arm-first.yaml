# Run the namespace's multi-architecture images on arm64 nodes where there is room.
apiVersion: kubestow.dev/v1alpha1
kind: PlacementPolicy
metadata:
  name: arm-first
  namespace: shop
spec:
  defaults:
    architectures: [arm64, amd64]
