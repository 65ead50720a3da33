apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "orderguard.metadata" . | nindent 2 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ ternary (ternary 1 2 (eq .Values.command "watch")) .Values.replicas (kindIs "invalid" .Values.replicas) }}
  {{- end }}
  # A pod whose model fails its audit is never ready, so no old pod makes way for it.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  progressDeadlineSeconds: {{ .Values.progressDeadlineSeconds }}
  selector:
    matchLabels:
      {{- include "orderguard.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "orderguard.selector" . | nindent 8 }}
      annotations:
        # Not a ConfigMap: an old pod that restarts during a stalled rollout must keep its old models.
        orderguard/config: |
          {{- include "orderguard.config" . | nindent 10 }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: {{ include "orderguard.graceSeconds" . }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      affinity: {{ toJson .Values.affinity }}
      {{- with .Values.runtimeClassName }}
      runtimeClassName: {{ . }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "orderguard.selector" . | nindent 14 }}
      initContainers:
        {{- range $index, $name := keys .Values.models | sortAlpha }}
        {{- $model := merge (dict) (get $.Values.models $name) $.Values.settings }}
        {{- if $model.checkpoint }}
        - name: export-{{ $index }}-{{ regexReplaceAll "[^a-z0-9]+" (lower $name) "-" | trunc 40 | trimSuffix "-" }}
          image: {{ include "orderguard.image" $ }}-export
          args:
            - export
            - {{ $model.checkpoint | quote }}
            - --out=/exported/{{ $name }}
            - --precision={{ $model.precision | default (ternary "fp32" "auto" $.Values.gpu.enabled) }}
            {{- with $model.max_length }}
            - --max-length={{ int . }}
            {{- end }}
            {{- if eq ($model.on_fail | default "block") "warn" }}
            - --allow-failed-audit
            {{- end }}
          resources: {{ toJson $.Values.exportResources }}
          {{- include "orderguard.container" $ | nindent 10 }}
        {{- end }}
        {{- end }}
      containers:
        - name: orderguard
          image: {{ include "orderguard.image" . }}{{ ternary "-cuda" "" .Values.gpu.enabled }}
          args: [{{ .Values.command }}, --config=/etc/orderguard/serve.toml, --host=0.0.0.0, --port=8000]
          ports:
            - {name: http, containerPort: 8000}
          # The port opens before models load, and liveness never depends on a verdict.
          startupProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /health/live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /health/ready, port: http}
            periodSeconds: 3
            timeoutSeconds: 5
            failureThreshold: 2
          {{- $resources := deepCopy .Values.resources }}
          {{- if .Values.gpu.enabled }}
          {{- $resources = merge $resources (dict "limits" (dict .Values.gpu.resource 1)) }}
          {{- end }}
          resources: {{ toJson $resources }}
          {{- include "orderguard.container" . | nindent 10 }}
            {{- if .Values.apiKey.secret }}
            - {name: api-key, mountPath: /run/secrets/orderguard, readOnly: true}
            {{- end }}
      volumes:
        - {name: scratch, emptyDir: {}}
        - {name: exported, emptyDir: {}}
        - name: config
          downwardAPI:
            items:
              - path: serve.toml
                fieldRef: {fieldPath: "metadata.annotations['orderguard/config']"}
        {{- with .Values.modelVolume }}
        - name: models
          {{- toYaml . | nindent 10 }}
        {{- end }}
        {{- with .Values.apiKey.secret }}
        - name: api-key
          secret:
            secretName: {{ . }}
            items:
              - {key: {{ $.Values.apiKey.key | quote }}, path: api-key}
        {{- end }}
