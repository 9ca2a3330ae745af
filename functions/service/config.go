package service

import "github.com/redrive/redrive/internal/config"

// Config is every setting. Its zero value is a working one. Each field is the key of the same name
// in the config file, which docs/configuration.md describes.
type Config = config.Config

// The parts of a Config.
type (
	// Endpoints are the brokers and callbacks.
	Endpoints = config.Endpoints
	// KafkaEndpoint is one Kafka cluster.
	KafkaEndpoint = config.KafkaEndpoint
	// TLS names PEM files.
	TLS = config.TLS
	// CloudEndpoint is SQS, SNS, RabbitMQ or Google Pub/Sub.
	CloudEndpoint = config.CloudEndpoint
	// HTTPEndpoint is a callback that takes replays.
	HTTPEndpoint = config.HTTPEndpoint
	// Route sends the replays of some origins elsewhere.
	Route = config.Route
	// Destination is where a route leads.
	Destination = config.Destination
	// Format names the headers of a team's own dead letters.
	Format = config.Format
	// Auth says who may use the HTTP API.
	Auth = config.Auth
	// Token is a static bearer token.
	Token = config.Token
	// JWT accepts tokens that a secret or an OIDC issuer signed.
	JWT = config.JWT
	// Network grants a role to callers who send no credential.
	Network = config.Network
	// Alerts say when to tell people.
	Alerts = config.Alerts
	// Channel is somewhere that alerts go.
	Channel = config.Channel
	// AlertRule fires while a selection has too many letters.
	AlertRule = config.AlertRule
	// Spike says how many failures of one group are too many.
	Spike = config.Spike
	// Escalation keeps some channels for alerts that nobody acknowledges.
	Escalation = config.Escalation
	// Selection picks letters.
	Selection = config.Selection
	// RecoveryRule replays letters by itself.
	RecoveryRule = config.RecoveryRule
	// Retention archives and purges old letters.
	Retention = config.Retention
	// Producers take records over HTTP.
	Producers = config.Producers
	// RelayProducer sends what is posted to it to a topic.
	RelayProducer = config.Producer
	// Consumers deliver records over HTTP.
	Consumers = config.Consumers
	// RelayConsumer posts the records of some topics to a callback.
	RelayConsumer = config.Consumer
	// Callback is where a consumer posts.
	Callback = config.Callback
	// Credentials say who may post to a producer, or what a consumer shows its callback.
	Credentials = config.Credentials
	// DeadLetter says how often a consumer's record comes again before it is a dead letter.
	DeadLetter = config.DeadLetter
	// SchemaRegistry decodes Avro, Protobuf and JSON Schema values.
	SchemaRegistry = config.SchemaRegistry
)

// ReadConfig reads a config file, with ${NAME} replaced from the environment.
func ReadConfig(path string) (Config, error) { return config.ReadFile(path) }
