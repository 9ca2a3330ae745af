rule_files: [rules.yaml]
tests:
  - name: Two processes report trouble once
    interval: 1m
    input_series:
      - {series: 'redrive_store_up{job="r",instance="a"}', values: 0+0x30}
      - {series: 'redrive_store_up{job="r",instance="b"}', values: 0+0x30}
      - {series: 'redrive_source_lag{job="r",endpoint="e",topic="growing"}', values: 1000+100x30}
      - {series: 'redrive_source_lag{job="r",endpoint="e",topic="shrinking"}', values: 9000-100x30}
      - {series: 'redrive_source_expired_total{job="r",endpoint="e",topic="old"}', values: 7+0x30}
      - {series: 'redrive_source_expired_total{job="r",endpoint="e",topic="new"}', values: 0+0x10 5+0x20}
    alert_rule_test:
      - {eval_time: 30m, alertname: RedriveDown}
      - eval_time: 30m
        alertname: RedriveStoreDown
        exp_alerts: [{exp_labels: {job: r, severity: critical}, exp_annotations: {summary: Redrive cannot use its store}}]
      - eval_time: 30m
        alertname: RedriveFallsBehind
        exp_alerts: [{exp_labels: {job: r, endpoint: e, topic: growing, severity: warning}, exp_annotations: {summary: The lag of growing keeps growing}}]
      - eval_time: 30m
        alertname: RedriveRecordsExpired
        exp_alerts:
          - exp_labels: {job: r, endpoint: e, topic: new, severity: critical}
            exp_annotations: {summary: Kafka deleted records of new before they were read}
  - name: Silence is an alert
    alert_rule_test:
      - eval_time: 10m
        alertname: RedriveDown
        exp_alerts: [{exp_labels: {severity: critical}, exp_annotations: {summary: No Redrive answers a scrape}}]
