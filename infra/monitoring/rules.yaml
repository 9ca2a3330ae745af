# Every process reports the store's values, so each rule takes the highest over them.
# These watch Redrive itself. Its own alerts tell of the letters, and cannot tell that it is down.
groups:
  - name: redrive
    rules:
      - alert: RedriveDown
        expr: absent(redrive_store_up)
        for: 5m
        labels: {severity: critical}
        annotations: {summary: No Redrive answers a scrape}
      - alert: RedriveStoreDown
        expr: max by (job) (redrive_store_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: Redrive cannot use its store}
      - alert: RedriveStoreFull
        expr: max by (job) (redrive_store_full) == 1
        for: 1m
        labels: {severity: critical}
        annotations: {summary: Intake has stopped for want of room}
      - alert: RedriveSourceDown
        expr: max by (job, endpoint, topic) (redrive_source_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.topic }} cannot be read"}
      - alert: RedriveEndpointDown
        expr: max by (job, endpoint) (redrive_endpoint_up) == 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.endpoint }} does not answer"}
      - alert: RedriveFallsBehind
        expr: max by (job, endpoint, topic) (deriv(redrive_source_lag[10m]) > 0 and redrive_source_lag > 1000)
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "The lag of {{ $labels.topic }} keeps growing"}
      - alert: RedriveRecordsExpired
        expr: max by (job, endpoint, topic) (increase(redrive_source_expired_total[1h])) > 0
        labels: {severity: critical}
        annotations: {summary: "Kafka deleted records of {{ $labels.topic }} before they were read"}
      - alert: RedrivePoisoned
        expr: max by (job) (increase(redrive_poisoned_total[1h])) > 0
        labels: {severity: warning}
        annotations: {summary: A record went to the poison topic}
      - alert: RedriveSurveyIsOld
        expr: time() - max by (job) (redrive_survey_timestamp_seconds) > 300
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Nothing measures the lag and the room}
