# docs/monitoring.md says what to do about each. `namespace` and `service` keep deployments apart.
groups:
  - name: orderguard
    rules:
      - alert: OrderguardAuditFailed
        expr: orderguard_audit_passed == 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }} fails the {{ $labels.check }} check"
          runbook: docs/monitoring.md#orderguardauditfailed

      - alert: OrderguardModelBlocked
        # A model that is still loading has no audit yet, and `watch` blocks nothing.
        expr: |
          orderguard_model_ready == 0 and orderguard_audit_last_run_timestamp_seconds
            unless ignoring (result) orderguard_reloads_total{result="changed"}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.model }} is blocked, and answers 503"
          runbook: docs/monitoring.md#orderguardmodelblocked

      - alert: OrderguardAuditStale
        expr: orderguard_audit_stale == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} is answering on an old verdict"
          runbook: docs/monitoring.md#orderguardauditstale

      - alert: OrderguardPairAccuracyFell
        # Across replicas, because a rollout replaces the pods that knew the old figure.
        expr: |
          max by (namespace, service, model) (max_over_time(orderguard_probe_pair_accuracy{slice="all"}[1d]))
            - min by (namespace, service, model) (orderguard_probe_pair_accuracy{slice="all"}) > 0.0499
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} gets fewer probe pairs right than in the past day"
          runbook: docs/monitoring.md#orderguardpairaccuracyfell

      - alert: OrderguardSwapRefused
        expr: increase(orderguard_reloads_total{result="refused"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "a new {{ $labels.model }} was refused, and the old one still answers"
          runbook: docs/monitoring.md#orderguardswaprefused

      - alert: OrderguardModelChanged
        expr: increase(orderguard_reloads_total{result="changed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "another model now answers behind the URL of {{ $labels.model }}"
          runbook: docs/monitoring.md#orderguardmodelchanged

      - alert: OrderguardErrors
        expr: |
          sum by (namespace, service, model) (rate(orderguard_requests_total{code=~"5.."}[5m]))
            / sum by (namespace, service, model) (rate(orderguard_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "over 1% of requests to {{ $labels.model }} fail"
          runbook: docs/monitoring.md#orderguarderrors

      - alert: OrderguardSlow
        expr: |
          histogram_quantile(0.95, sum by (namespace, service, model, le) (
            rate(orderguard_request_duration_seconds_bucket{route!~".*/(audit|reload)"}[5m]))) > 5
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "over 5% of requests to {{ $labels.model }} take more than 5 s"
          runbook: docs/monitoring.md#orderguardslow

      - alert: OrderguardQueueFull
        expr: |
          sum by (namespace, service, model) (rate(orderguard_requests_total{code="429"}[5m]))
            / sum by (namespace, service, model) (rate(orderguard_requests_total[5m])) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "over 1% of requests to {{ $labels.model }} are shed"
          runbook: docs/monitoring.md#orderguardqueuefull

      - alert: OrderguardDown
        expr: up{job=~".*orderguard.*"} == 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped, so no other alert can fire for it"
          runbook: docs/monitoring.md#orderguarddown
