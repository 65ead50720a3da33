# orderguard on port 8000, Prometheus on 9090 and Grafana on 3000, for this machine only.
name: orderguard

services:
  orderguard:
    build: ../..
    image: orderguard:0.1.0
    command: ["${COMMAND:-serve}"]
    environment:
      ORDERGUARD_MODELS: ${ORDERGUARD_MODELS:-}
      ORDERGUARD_LOG_FORMAT: json
      # With no value here, each is set only if your shell sets it.
      ORDERGUARD_API_KEY:
      ORDERGUARD_CONFIG:
      ORDERGUARD_SERVER_KEY:
    # Lets `watch` reach a server on this machine.
    extra_hosts: ["host.docker.internal:host-gateway"]
    volumes:
      - ${MODELS_FOLDER:-../../models/bundled}:/models:ro
    ports: ["127.0.0.1:8000:8000"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 130s
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ../helm/files/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/orderguard.json
    volumes:
      - ./grafana-datasource.yml:/etc/grafana/provisioning/datasources/orderguard.yml:ro
      - ./grafana-dashboards.yml:/etc/grafana/provisioning/dashboards/orderguard.yml:ro
      - ../helm/files/dashboard.json:/etc/grafana/dashboards/orderguard.json:ro
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  prometheus:
