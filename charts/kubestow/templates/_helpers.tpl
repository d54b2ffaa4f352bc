{{/* Objects have fixed names: policies are cluster-wide, so a cluster takes one release. */}}

{{- define "kubestow.selector" -}}
app.kubernetes.io/name: kubestow
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "kubestow.labels" -}}
{{ include "kubestow.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ printf "%s-%s" .Chart.Name .Chart.Version | replace "+" "_" }}
{{- end }}

{{- define "kubestow.metadata" -}}
name: kubestow
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "kubestow.labels" . | nindent 2 }}
{{- end }}

{{- define "kubestow.clusterMetadata" -}}
name: kubestow
labels:
  {{- include "kubestow.labels" . | nindent 2 }}
{{- end }}

{{- define "kubestow.image" -}}
{{- with .Values.image }}
{{- if .digest }}{{ .repository }}@{{ .digest }}{{ else }}{{ .repository }}:{{ .tag | default $.Chart.AppVersion }}{{ end }}
{{- end }}
{{- end }}

{{/* What `spread: [{over: node}, {over: zone}]` gives in a policy. */}}
{{- define "kubestow.spread" -}}
podAntiAffinity:
  preferredDuringSchedulingIgnoredDuringExecution:
  {{- range $key, $weight := dict "kubernetes.io/hostname" 100 "topology.kubernetes.io/zone" 50 }}
  - weight: {{ $weight }}
    podAffinityTerm:
      topologyKey: {{ $key }}
      labelSelector:
        matchLabels:
          {{- include "kubestow.selector" $ | nindent 10 }}
      matchLabelKeys: [pod-template-hash]
  {{- end }}
{{- end }}
