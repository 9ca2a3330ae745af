package: openapi
output: client.gen.go
generate: {models: true, client: true}
output-options:
  include-tags: [Letters, Groups, Jobs, Alerts, Automatic recovery, Operations, Signing in]
  exclude-operation-ids: [getMetrics]
  name-normalizer: ToCamelCaseWithInitialisms
  overlay: {path: overlay.yaml}
