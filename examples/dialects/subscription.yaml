apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: widget
  namespace: operators
spec:
  name: widget
  channel: stable
  source: catalog
  sourceNamespace: olm
  config:
    nodeSelector: {pool: infra}
    tolerations:
    - {key: infra, operator: Exists}
status:
  installedCSV: widget.v1.0.0
