{{- if .Values.monitoring.serviceMonitor }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "orderguard.monitoringMetadata" . | nindent 2 }}
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "orderguard.selector" . | nindent 6 }}
  endpoints:
    - port: http
      path: /metrics
      interval: 15s
      {{- with .Values.apiKey.secret }}
      authorization:
        credentials: {name: {{ . | quote }}, key: {{ $.Values.apiKey.key | quote }}}
      {{- end }}
{{- end }}
{{- if .Values.monitoring.prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "orderguard.monitoringMetadata" . | nindent 2 }}
spec:
  {{- .Files.Get "files/alerts.yml" | nindent 2 }}
{{- end }}
{{- if .Values.monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "orderguard.monitoringMetadata" . | nindent 2 }}
    grafana_dashboard: "1"
data:
  orderguard.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
