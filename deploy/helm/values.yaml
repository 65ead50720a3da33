image:
  repository: orderguard
  # The chart's appVersion if empty. `-cuda` is added for a GPU, and `-export` for init containers.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# serve, or watch to audit other servers.
command: serve

# With none, the bundled models are served. Give each model one of:
#   path: sst2/v3                   a folder on modelVolume
#   checkpoint: google-t5/t5-small  a hub id, exported and audited by an init container
#   source: en-es                   a bundled name, or a folder in the image; for watch, a URL
# Its other keys are its own settings, such as min_pair_accuracy.
models: {}

# Any volume source, such as `persistentVolumeClaim: {claimName: models}`. Mounted read-only at /models.
modelVolume: {}

# Any key of docs/configuration.md but host, port and the API key.
settings:
  drain_delay: 10
  log_format: json

apiKey:
  # The name of a Secret. With none, anyone who can reach the Service can use it.
  secret: ""
  key: api-key

# For the server and its init containers: HF_TOKEN, or ORDERGUARD_SERVER_KEY for watch.
envFrom: []

# The default is 2 to serve, and 1 to watch.
replicas: null

# The server takes its thread count from the CPU limit. A swap holds two copies of one model.
resources:
  requests: {cpu: 2, memory: 2Gi}
  limits: {cpu: 2, memory: 2Gi}
exportResources:
  requests: {cpu: 2, memory: 4Gi}
  limits: {cpu: 2, memory: 4Gi}

gpu:
  enabled: false
  resource: nvidia.com/gpu

autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  # Set either to 0 to turn it off.
  cpuPercent: 70
  # Texts waiting in each pod. Needs an adapter that offers orderguard_queue_depth as a pod metric.
  queueDepth: 0

disruptionBudget:
  maxUnavailable: 1

# A rollout whose pods are not ready by then is reported as failed. The old pods stay either way.
progressDeadlineSeconds: 900

service:
  type: ClusterIP
  port: 8000

ingress:
  enabled: false
  host: ""
  className: ""
  tlsSecret: ""
  annotations: {}

# The first two need the Prometheus Operator, and the dashboard Grafana's sidecar.
monitoring:
  serviceMonitor: false
  prometheusRule: false
  dashboard: false
  # What your Prometheus selects on, such as `release: kube-prometheus-stack`.
  labels: {}

podAnnotations: {}
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 10001
  runAsGroup: 10001
  seccompProfile: {type: RuntimeDefault}
runtimeClassName: ""
nodeSelector: {}
tolerations: []
affinity: {}
