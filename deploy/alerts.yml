# docs/operations.md says what to do for each. They expect the scrape job to be named saucepan.
groups:
  - name: saucepan
    rules:
      - alert: SaucepanDown
        expr: (sum(up{job="saucepan"}) or vector(0)) < 1
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No Saucepan process can be scraped.

      - alert: SaucepanStoreFailing
        expr: sum(rate(saucepan_store_errors_total[2m])) > 0
        for: 5m
        labels: {severity: page}
        annotations:
          summary: The store has been failing requests for longer than a failover takes.

      - alert: SaucepanErrors
        expr: |
          (sum(rate(saucepan_requests_total{status=~"5..", route!="readyz"}[5m])) or vector(0))
            / sum(rate(saucepan_requests_total{route!~"healthz|readyz|metrics"}[5m])) > 0.05
        for: 10m
        labels: {severity: page}
        annotations:
          summary: More than 5% of requests end in a 5xx.

      - alert: SaucepanSlow
        expr: |
          histogram_quantile(0.99,
            sum by (le) (rate(saucepan_request_duration_seconds_bucket{route="add_round"}[5m]))) > 2.5
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: One round in a hundred takes more than 2.5 s.

      - alert: SaucepanLogprobsMissing
        expr: |
          sum(rate(saucepan_warnings_total{code="assumed_entropy"}[30m]))
            / sum(rate(saucepan_rounds_total[30m])) > 0.2
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: More than 20% of rounds lack the logprobs that their callers expected.

      - alert: SaucepanUncalibrated
        expr: |
          sum(rate(saucepan_warnings_total{code="uncalibrated"}[30m]))
            / sum(rate(saucepan_rounds_total[30m])) > 0.05
        for: 15m
        labels: {severity: ticket}
        annotations:
          summary: More than 5% of rounds are unlike what their calibration was fitted on.

      - alert: SaucepanWebhookBehind
        expr: max by (tenant, receiver) (saucepan_webhook_backlog_age_seconds) > 900
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: A webhook receiver has not accepted an event that is over 15 minutes old.

      # Wrong answers beyond the allowance, in standard deviations, so that a few unlucky labels page nobody.
      # increase() ignores what a series counted before its first scrape, which can be a whole import of labels.
      # So each total adds up the day's steps, and a series that is new or was reset steps up from zero.
      # `+ 0` drops the metric name, so that both sides of `or` make one series.
      - alert: SaucepanErrorAboveTarget
        expr: |
          (sum by (tenant, profile) (sum_over_time((
              saucepan_certified_outcomes_total{correct!="true"}
                - last_over_time(saucepan_certified_outcomes_total{correct!="true"}[10m] offset 1m) >= 0
              or saucepan_certified_outcomes_total{correct!="true"} + 0)[1d:1m]))
            - sum by (tenant, profile) (sum_over_time((
              saucepan_certified_allowance_total
                - last_over_time(saucepan_certified_allowance_total[10m] offset 1m) >= 0
              or saucepan_certified_allowance_total + 0)[1d:1m])))
            / sqrt(1 + sum by (tenant, profile) (sum_over_time((
              saucepan_certified_allowance_total
                - last_over_time(saucepan_certified_allowance_total[10m] offset 1m) >= 0
              or saucepan_certified_allowance_total + 0)[1d:1m]))) > 3
        for: 15m
        labels: {severity: page}
        annotations:
          summary: A certified gate accepts more wrong answers than it promised.

      - alert: SaucepanPromiseBroken
        expr: max by (tenant, profile) (saucepan_promise_state{state="broken"}) > 0
        for: 1m
        labels: {severity: page}
        annotations:
          summary: Recent labels show more error than a profile promised.
