{{/* Takes the release's namespace and a path. The controller adds the caBundle. */}}
{{- define "kubestow.clientConfig" -}}
service: {name: kubestow, namespace: {{ .namespace | quote }}, path: {{ .path }}, port: 443}
{{- end }}
