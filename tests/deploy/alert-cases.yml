rule_files: [../../deploy/helm/files/alerts.yml]
evaluation_interval: 1m

tests:
  - name: one check starts to fail
    interval: 1m
    input_series:
      - series: orderguard_audit_passed{model="a", check="length"}
        values: 1 1 0 0
      - series: orderguard_audit_passed{model="a", check="padding"}
        values: 1 1 1 1
    alert_rule_test:
      - {alertname: OrderguardAuditFailed, eval_time: 1m}
      - alertname: OrderguardAuditFailed
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, model: a, check: length}
            exp_annotations:
              summary: a fails the length check
              runbook: docs/monitoring.md#orderguardauditfailed

  - name: a blocked model, beside one that is still loading
    interval: 1m
    input_series:
      - series: orderguard_model_ready{model="a"}
        values: 1 0 0 0
      - series: orderguard_audit_last_run_timestamp_seconds{model="a"}
        values: 1 1 1 1
      - series: orderguard_model_ready{model="loading"}
        values: 0 0 0 0
    alert_rule_test:
      - {alertname: OrderguardModelBlocked, eval_time: 1m}
      - alertname: OrderguardModelBlocked
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, model: a}
            exp_annotations:
              summary: a is blocked, and answers 503
              runbook: docs/monitoring.md#orderguardmodelblocked

  - name: a watched model is replaced by one that fails, which blocks nothing
    interval: 1m
    input_series:
      - series: orderguard_reloads_total{model="a", result="changed"}
        values: 0 0 1+0x70
      - series: orderguard_model_ready{model="a"}
        values: 1 1 0+0x70
      - series: orderguard_audit_last_run_timestamp_seconds{model="a"}
        values: 1+0x72
    alert_rule_test:
      - {alertname: OrderguardModelChanged, eval_time: 1m}
      - {alertname: OrderguardModelBlocked, eval_time: 5m}
      - alertname: OrderguardModelChanged
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, model: a, result: changed}
            exp_annotations:
              summary: another model now answers behind the URL of a
              runbook: docs/monitoring.md#orderguardmodelchanged
      - {alertname: OrderguardModelChanged, eval_time: 65m}

  - name: audits stop finishing, beside a model that missed only one
    interval: 1m
    input_series:
      - series: orderguard_audit_stale{model="a"}
        values: 0 1+0x15
      - series: orderguard_audit_stale{model="b"}
        values: 0+0x8 1+0x4 0+0x3
    alert_rule_test:
      - {alertname: OrderguardAuditStale, eval_time: 9m}
      - alertname: OrderguardAuditStale
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: warning, model: a}
            exp_annotations:
              summary: a is answering on an old verdict
              runbook: docs/monitoring.md#orderguardauditstale

  - name: a rollout brings a worse model, beside a small fall and a fall in one slice
    interval: 1m
    input_series:
      - series: orderguard_probe_pair_accuracy{model="a", instance="old", slice="all"}
        values: 0.9+0x5 stale
      - series: orderguard_probe_pair_accuracy{model="a", instance="new", slice="all"}
        values: _x6 0.85+0x15
      - series: orderguard_probe_pair_accuracy{model="b", instance="old", slice="all"}
        values: 0.9+0x5 0.86+0x15
      - series: orderguard_probe_pair_accuracy{model="b", instance="old", slice="roles"}
        values: 0.9+0x5 0.5+0x15
    alert_rule_test:
      - {alertname: OrderguardPairAccuracyFell, eval_time: 5m}
      - alertname: OrderguardPairAccuracyFell
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, model: a}
            exp_annotations:
              summary: a gets fewer probe pairs right than in the past day
              runbook: docs/monitoring.md#orderguardpairaccuracyfell

  - name: a refused swap, which is forgotten after a while
    interval: 1m
    input_series:
      - series: orderguard_reloads_total{model="a", result="refused"}
        values: 0 0 1+0x30
      - series: orderguard_reloads_total{model="b", result="swapped"}
        values: 0 0 1+0x30
    alert_rule_test:
      - {alertname: OrderguardSwapRefused, eval_time: 25m}
      - alertname: OrderguardSwapRefused
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, model: a, result: refused}
            exp_annotations:
              summary: a new a was refused, and the old one still answers
              runbook: docs/monitoring.md#orderguardswaprefused

  - name: 2% of requests fail, beside a model with many 422s and few 500s
    interval: 1m
    input_series:
      - series: orderguard_requests_total{model="a", code="200"}
        values: 0+980x20
      - series: orderguard_requests_total{model="a", code="504"}
        values: 0+20x20
      - series: orderguard_requests_total{model="b", code="422"}
        values: 0+995x20
      - series: orderguard_requests_total{model="b", code="500"}
        values: 0+5x20
    alert_rule_test:
      - {alertname: OrderguardErrors, eval_time: 5m}
      - alertname: OrderguardErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, model: a}
            exp_annotations:
              summary: over 1% of requests to a fail
              runbook: docs/monitoring.md#orderguarderrors

  - name: a tenth of translations are slow, beside slow reloads
    interval: 1m
    input_series:
      - series: orderguard_request_duration_seconds_bucket{model="a", route="/v1/translate", le="5.0"}
        values: 0+90x20
      - series: orderguard_request_duration_seconds_bucket{model="a", route="/v1/translate", le="10.0"}
        values: 0+100x20
      - series: orderguard_request_duration_seconds_bucket{model="a", route="/v1/translate", le="+Inf"}
        values: 0+100x20
      - series: orderguard_request_duration_seconds_bucket{model="b", route="/v1/models/{name}/reload", le="5.0"}
        values: 0+0x20
      - series: orderguard_request_duration_seconds_bucket{model="b", route="/v1/models/{name}/reload", le="10.0"}
        values: 0+1x20
      - series: orderguard_request_duration_seconds_bucket{model="b", route="/v1/models/{name}/reload", le="+Inf"}
        values: 0+1x20
    alert_rule_test:
      - {alertname: OrderguardSlow, eval_time: 5m}
      - alertname: OrderguardSlow
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, model: a}
            exp_annotations:
              summary: over 5% of requests to a take more than 5 s
              runbook: docs/monitoring.md#orderguardslow

  - name: steady shedding, beside one burst
    interval: 1m
    input_series:
      - series: orderguard_requests_total{model="a", code="200"}
        values: 0+900x20
      - series: orderguard_requests_total{model="a", code="429"}
        values: 0+100x20
      - series: orderguard_requests_total{model="b", code="200"}
        values: 0+900x20
      - series: orderguard_requests_total{model="b", code="429"}
        values: 0+0x10 500+0x10
    alert_rule_test:
      - {alertname: OrderguardQueueFull, eval_time: 5m}
      - alertname: OrderguardQueueFull
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, model: a}
            exp_annotations:
              summary: over 1% of requests to a are shed
              runbook: docs/monitoring.md#orderguardqueuefull

  - name: a replica is gone, and so is something that is not ours
    interval: 1m
    input_series:
      - series: up{job="orderguard", instance="a"}
        values: 1 0+0x15
      - series: up{job="node", instance="b"}
        values: 1 0+0x15
    alert_rule_test:
      - {alertname: OrderguardDown, eval_time: 5m}
      - alertname: OrderguardDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical, job: orderguard, instance: a}
            exp_annotations:
              summary: a cannot be scraped, so no other alert can fire for it
              runbook: docs/monitoring.md#orderguarddown
