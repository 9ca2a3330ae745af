# A service that sends and receives Kafka records over HTTP, through a relay in its own pod.
#   docker build -f infra/Dockerfile --target relay -t redrive-relay .
#   kubectl create secret generic billing-relay --from-literal=KAFKA_PASSWORD=... --from-literal=TOKEN=...
#   kubectl apply -f infra/sidecar.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: billing-relay
data:
  relay.yaml: |
    endpoints:
      kafka:
        - name: default
          endpoint: sasl_ssl://kafka.example.com:9093
          key: billing
          secret: ${KAFKA_PASSWORD}
    producers:
      kafka:
        - id: invoices
          topic: invoices
          # The port is open to the cluster, for the probes and for metrics.
          auth: {bearer: "${TOKEN}"}
    consumers:
      kafka:
        - id: billing
          topics: [orders]
          group: billing
          concurrency: 8
          deadLetter: true
          callback:
            url: http://127.0.0.1:9000/records/%{topic}
            auth: {bearer: "${TOKEN}"}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: billing
spec:
  selector:
    matchLabels: {app: billing}
  template:
    metadata:
      labels: {app: billing}
    spec:
      containers:
        # Yours. It listens on 9000, and posts to http://127.0.0.1:10000/send/invoices.
        - name: billing
          image: billing
          env:
            - name: TOKEN
              valueFrom:
                secretKeyRef: {name: billing-relay, key: TOKEN}
        - name: relay
          image: redrive-relay
          imagePullPolicy: IfNotPresent
          env:
            - {name: CONFIG, value: /config/relay.yaml}
          envFrom:
            - secretRef: {name: billing-relay}
          ports:
            - {name: relay, containerPort: 10000}
          livenessProbe:
            httpGet: {path: /healthz, port: relay}
          readinessProbe:
            httpGet: {path: /readyz, port: relay}
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - {name: config, mountPath: /config, readOnly: true}
      volumes:
        - name: config
          configMap: {name: billing-relay}
