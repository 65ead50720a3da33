apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "orderguard.metadata" . | nindent 2 }}
spec:
  maxUnavailable: {{ .Values.disruptionBudget.maxUnavailable }}
  # A pod that its audit has blocked must not hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "orderguard.selector" . | nindent 6 }}
{{- with .Values.autoscaling }}
{{- if .enabled }}
{{- if not (or .cpuPercent .queueDepth) }}
{{- fail "set autoscaling.cpuPercent or autoscaling.queueDepth" }}
{{- end }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "orderguard.metadata" $ | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ include "orderguard.name" $ }}}
  minReplicas: {{ .minReplicas }}
  maxReplicas: {{ .maxReplicas }}
  metrics:
    {{- with .cpuPercent }}
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ . }}}
    {{- end }}
    {{- with .queueDepth }}
    - type: Pods
      pods:
        metric: {name: orderguard_queue_depth}
        target: {type: AverageValue, averageValue: {{ . | quote }}}
    {{- end }}
{{- end }}
{{- end }}
