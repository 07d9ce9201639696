# promtool test rules deploy/alerts.test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m
tests:
  - name: a healthy service with a brief failover and a little bad luck pages nobody
    interval: 1m
    input_series:
      - {series: 'up{job="saucepan", instance="a"}', values: 1x90}
      - {series: 'up{job="saucepan", instance="b"}', values: 0x90}
      - {series: saucepan_store_errors_total, values: 0x83 40x6}
      - {series: 'saucepan_requests_total{route="add_round", status="200"}', values: 0+1000x90}
      - {series: 'saucepan_requests_total{route="add_round", status="503"}', values: 0x83 40x6}
      - {series: 'saucepan_request_duration_seconds_bucket{route="add_round", le="0.1"}', values: 0+1000x90}
      - {series: 'saucepan_request_duration_seconds_bucket{route="add_round", le="+Inf"}', values: 0+1000x90}
      - {series: saucepan_rounds_total, values: 0+1000x90}
      - {series: 'saucepan_warnings_total{code="assumed_entropy"}', values: 0+10x90}
      - {series: 'saucepan_warnings_total{code="uncalibrated"}', values: 0+10x90}
      - {series: 'saucepan_webhook_backlog_age_seconds{tenant="t", receiver="r"}', values: 0x80 0+60x10}
      - {series: 'saucepan_certified_outcomes_total{tenant="t", profile="p", correct="false"}', values: 0+0.13x90}
      - {series: 'saucepan_certified_allowance_total{tenant="t", profile="p"}', values: 0+0.1x90}
    promql_expr_test:
      - {expr: 'max_over_time(ALERTS{alertstate="firing"}[90m])', eval_time: 90m, exp_samples: []}

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'up{job="saucepan"}', values: 0x90}
      - {series: saucepan_store_errors_total, values: 0+100x90}
      - {series: 'saucepan_requests_total{route="add_round", status="200"}', values: 0+1000x90}
      - {series: 'saucepan_requests_total{route="add_round", status="503"}', values: 0+100x90}
      - {series: 'saucepan_request_duration_seconds_bucket{route="add_round", le="2.5"}', values: 0+900x90}
      - {series: 'saucepan_request_duration_seconds_bucket{route="add_round", le="5"}', values: 0+1000x90}
      - {series: 'saucepan_request_duration_seconds_bucket{route="add_round", le="+Inf"}', values: 0+1000x90}
      - {series: saucepan_rounds_total, values: 0+1000x90}
      - {series: 'saucepan_warnings_total{code="assumed_entropy"}', values: 0+500x90}
      - {series: 'saucepan_warnings_total{code="uncalibrated"}', values: 0+500x90}
      - {series: 'saucepan_webhook_backlog_age_seconds{tenant="t", receiver="r"}', values: 0+60x90}
      - {series: 'saucepan_certified_outcomes_total{tenant="t", profile="p", correct="false"}', values: 0+0.4x90}
      - {series: 'saucepan_certified_allowance_total{tenant="t", profile="p"}', values: 0+0.1x90}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 90m
        exp_samples:
          - {labels: '{alertname="SaucepanDown"}', value: 1}
          - {labels: '{alertname="SaucepanStoreFailing"}', value: 1}
          - {labels: '{alertname="SaucepanErrors"}', value: 1}
          - {labels: '{alertname="SaucepanSlow"}', value: 1}
          - {labels: '{alertname="SaucepanLogprobsMissing"}', value: 1}
          - {labels: '{alertname="SaucepanUncalibrated"}', value: 1}
          - {labels: '{alertname="SaucepanWebhookBehind"}', value: 1}
          - {labels: '{alertname="SaucepanErrorAboveTarget"}', value: 1}

  - name: labels that all arrive before their series' first scrape count
    interval: 1m
    input_series:
      - {series: 'saucepan_certified_outcomes_total{tenant="t", profile="p", correct="false"}', values: _x20 60x40}
      - {series: 'saucepan_certified_allowance_total{tenant="t", profile="p"}', values: _x20 5x40}
    promql_expr_test:
      - expr: count(ALERTS{alertname="SaucepanErrorAboveTarget", alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: '{}', value: 1}]

  - name: so do those that arrive just after a restart
    interval: 1m
    input_series:
      - {series: 'saucepan_certified_outcomes_total{tenant="t", profile="p", correct="false"}', values: 9x20 stale _ 40x40}
      - {series: 'saucepan_certified_allowance_total{tenant="t", profile="p"}', values: 10x20 stale _ 4x40}
    promql_expr_test:
      - expr: count(ALERTS{alertname="SaucepanErrorAboveTarget", alertstate="firing"})
        eval_time: 60m
        exp_samples: [{labels: '{}', value: 1}]

  - name: the first labels page nobody if they are within the allowance
    interval: 1m
    input_series:
      - {series: 'saucepan_certified_outcomes_total{tenant="t", profile="p", correct="false"}', values: _x20 8x40}
      - {series: 'saucepan_certified_allowance_total{tenant="t", profile="p"}', values: _x20 5x40}
    promql_expr_test:
      - expr: count(ALERTS{alertname="SaucepanErrorAboveTarget", alertstate="firing"})
        eval_time: 60m
        exp_samples: []

  - name: a failed scrape does not count the same labels again
    interval: 1m
    input_series:
      - {series: 'saucepan_certified_outcomes_total{tenant="t", profile="p", correct="false"}', values: 11x10 stale _ 11x10 stale _ 11x10 stale _ 11x30}
      - {series: 'saucepan_certified_allowance_total{tenant="t", profile="p"}', values: 5x10 stale _ 5x10 stale _ 5x10 stale _ 5x30}
    promql_expr_test:
      - expr: count(ALERTS{alertname="SaucepanErrorAboveTarget", alertstate="firing"})
        eval_time: 60m
        exp_samples: []

  - name: a promise pages once it is broken, and not while it is collecting
    interval: 1m
    input_series:
      - {series: 'saucepan_promise_state{tenant="t", profile="p", state="collecting"}', values: 1x10 0x10}
      - {series: 'saucepan_promise_state{tenant="t", profile="p", state="broken"}', values: 0x10 1x10}
    promql_expr_test:
      - expr: count(ALERTS{alertname="SaucepanPromiseBroken"})
        eval_time: 9m
        exp_samples: []
      - expr: count(ALERTS{alertname="SaucepanPromiseBroken", alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{}', value: 1}]
