apiVersion: 1
providers:
  - name: orderguard
    options:
      path: /etc/grafana/dashboards
