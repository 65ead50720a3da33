{{- define "orderguard.name" -}}
{{- $name := ternary .Release.Name (printf "%s-orderguard" .Release.Name) (contains "orderguard" .Release.Name) }}
{{- $name | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "orderguard.selector" -}}
app.kubernetes.io/name: orderguard
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "orderguard.metadata" -}}
name: {{ include "orderguard.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "orderguard.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "orderguard.monitoringMetadata" -}}
{{ include "orderguard.metadata" . }}
{{- with .Values.monitoring.labels }}
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{- define "orderguard.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* What the server and its init containers have in common. */}}
{{- define "orderguard.container" -}}
imagePullPolicy: {{ .Values.image.pullPolicy }}
envFrom: {{ toJson .Values.envFrom }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
  readOnlyRootFilesystem: true
volumeMounts:
  - {name: scratch, mountPath: /tmp}
  - {name: exported, mountPath: /exported}
  - {name: config, mountPath: /etc/orderguard}
  {{- if .Values.modelVolume }}
  - {name: models, mountPath: /models, readOnly: true}
  {{- end }}
{{- end }}

{{/* The server's TOML file. */}}
{{- define "orderguard.config" -}}
{{- $tables := dict }}
{{- range $name, $model := .Values.models }}
  {{- if ne 1 (len (pick $model "path" "checkpoint" "source")) }}
    {{- fail (printf "give models.%s one of path, checkpoint and source" $name) }}
  {{- end }}
  {{- $table := omit $model "path" "checkpoint" }}
  {{- if $model.path }}
    {{- if not $.Values.modelVolume }}
      {{- fail (printf "models.%s has a path, so set modelVolume" $name) }}
    {{- end }}
    {{- $_ := set $table "source" (printf "/models/%v" $model.path) }}
  {{- else if $model.checkpoint }}
    {{- $_ := set $table "source" (printf "/exported/%s" $name) }}
  {{- end }}
  {{- $_ := set $tables $name $table }}
{{- end }}
{{- $config := merge (dict "models" $tables) .Values.settings }}
{{- if .Values.apiKey.secret }}
  {{- $_ := set $config "api_key_file" "/run/secrets/orderguard/api-key" }}
{{- end }}
{{- toToml $config }}
{{- end }}

{{/* Time for the drain delay, and then for the longest deadline. */}}
{{- define "orderguard.graceSeconds" -}}
{{- $timeout := .Values.settings.timeout | default 120 }}
{{- range .Values.models }}
  {{- $timeout = maxf $timeout (.timeout | default 0) }}
{{- end }}
{{- addf (.Values.settings.drain_delay | default 0) $timeout 10 | ceil | int }}
{{- end }}
