# Serves an InferenceService whose model format is `orderguard`, over the Open Inference Protocol.
# Its storageUri is a folder that `orderguard export` built, or an ONNX export in Optimum's layout.
apiVersion: serving.kserve.io/v1alpha1
kind: ServingRuntime
metadata:
  name: orderguard
spec:
  annotations:
    prometheus.kserve.io/port: "8080"
    prometheus.kserve.io/path: /metrics
  protocolVersions: [v2]
  supportedModelFormats:
    - name: orderguard
      version: "1"
      autoSelect: true
  containers:
    - name: kserve-container
      image: orderguard:0.1.0
      args: [serve, "{{.Name}}=/mnt/models", --port=8080, --drain-delay=10, --log-format=json]
      ports:
        - containerPort: 8080
          protocol: TCP
      readinessProbe:
        httpGet: {path: /health/ready, port: 8080}
        periodSeconds: 3
        timeoutSeconds: 3
      livenessProbe:
        httpGet: {path: /health/live, port: 8080}
        initialDelaySeconds: 30
        timeoutSeconds: 5
        failureThreshold: 6
      resources:
        requests: {cpu: "2", memory: 2Gi}
        limits: {cpu: "2", memory: 2Gi}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        readOnlyRootFilesystem: true
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      volumeMounts:
        - {name: scratch, mountPath: /tmp}
  volumes:
    - {name: scratch, emptyDir: {}}
