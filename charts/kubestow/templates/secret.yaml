# The controller fills this in. It is here so that uninstalling removes the keys.
apiVersion: v1
kind: Secret
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
