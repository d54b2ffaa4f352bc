apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "kubestow.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      {{- include "kubestow.selector" . | nindent 6 }}
  strategy:
    # On the host's network a surge pod may find its ports taken on every node.
    rollingUpdate: {maxSurge: 1, maxUnavailable: {{ ternary 1 0 .Values.hostNetwork }}}
  template:
    metadata:
      labels:
        {{- merge (include "kubestow.labels" . | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: kubestow
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "topologySpreadConstraints" }}
      {{- if $value }}
      {{- dict $field $value | toYaml | nindent 6 }}
      {{- end }}
      {{- end }}
      affinity:
        {{- $affinity := include "kubestow.spread" . | fromYaml }}
        {{- range $part, $value := .Values.affinity }}{{ $_ := set $affinity $part $value }}{{ end }}
        {{- toYaml $affinity | nindent 8 }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: controller
        image: {{ include "kubestow.image" . | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - --namespace={{ .Release.Namespace }}
        - --exclude-namespaces={{ join "," .Values.excludedNamespaces }}
        - --certificate-lifetime={{ .Values.certificateLifetime }}
        - --webhook-address=:{{ .Values.webhookPort }}
        - --metrics-address=:{{ .Values.metricsPort }}
        - --health-address=:{{ .Values.healthPort }}
        - --verbosity={{ .Values.logVerbosity }}
        ports:
        - {name: webhook, containerPort: {{ .Values.webhookPort }}}
        - {name: metrics, containerPort: {{ .Values.metricsPort }}}
        - {name: health, containerPort: {{ .Values.healthPort }}}
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          timeoutSeconds: 5
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 2
          timeoutSeconds: 5
        lifecycle:
          # Go on admitting until the API servers have dropped this endpoint.
          preStop: {sleep: {seconds: 5}}
        resources:
          {{- toYaml .Values.resources | nindent 10 }}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities: {drop: [ALL]}
