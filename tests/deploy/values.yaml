# Every option of the chart at once.
image: {repository: team/orderguard, tag: v7, pullSecrets: [{name: pull}]}
models:
  sst2: {path: sst2/v3, min_pair_accuracy: 0.5, max_queue: 2000000}
  T5_v1.1: {checkpoint: google-t5/t5-small, max_length: 256, timeout: 300}
  direction: {source: direction}
modelVolume:
  persistentVolumeClaim: {claimName: models}
settings: {audit_interval: 60, max_body_bytes: 8388608, unready_on_block: true}
apiKey: {secret: orderguard-key}
envFrom: [{secretRef: {name: hub-token}}]
gpu: {enabled: true}
autoscaling: {enabled: true, queueDepth: 64}
ingress: {enabled: true, host: orderguard.example.com, className: nginx, tlsSecret: tls, annotations: {a: b}}
monitoring: {serviceMonitor: true, prometheusRule: true, dashboard: true, labels: {release: monitoring}}
podAnnotations: {team: nlp}
runtimeClassName: nvidia
nodeSelector: {pool: gpu}
tolerations: [{key: nvidia.com/gpu, operator: Exists}]
