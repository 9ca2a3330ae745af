listen: 127.0.0.1:9000
store: redis://127.0.0.1:6379
topics: ["*.DLT", "*-failed"]
exclude: staging.*
endpoints:
  kafka:
    - name: default
      endpoint: sasl_ssl://127.0.0.1:9093
      key: redrive
      secret: ${KAFKA_PASSWORD}
      mechanism: scram-sha-512
    - name: eu
      endpoint: 127.0.0.1:9192, 127.0.0.1:9292
      topics: [eu.dlq]
      destinations: [eu.*]
      compression: zstd
  http:
    - name: billing
      url: http://127.0.0.1:9000/replay
      timeout: 5s
routes:
  - topic: orders
    service: billing
    to: orders.billing
  - topic: legacy
    to: {endpoint: eu, topic: eu.legacy}
    partitioner: fnv1a
formats:
  - name: ours
    topic: x-topic
    message: x-error
services:
  payments-dlq: payments
auth:
  tokens:
    - name: on-call
      token: "${ON_CALL_TOKEN}"
      role: operator
  jwt:
    - secret: ${KAFKA_PASSWORD}
      rolesClaim: user.roles
      roles: {admin: operator}
  networks:
    - cidr: [10.0.0.0/8]
      role: viewer
alerts:
  enabled: true
  every: 5m
  threshold: 1000
  channels:
    - type: slack
      url: http://127.0.0.1:9001/hook
log:
  level: warn
  format: json
