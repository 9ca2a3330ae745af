// Package config reads Redrive's settings from flags, the environment and a file, and builds the adapters that they describe.
package config

import "time"

// Config is every setting. Its zero value is a working one.
type Config struct {
	// Listen is the HTTP address.
	Listen string `yaml:"listen"`
	// PublicURL is where people reach Redrive. Links in alerts start with it, and the docs page uses its path.
	PublicURL string `yaml:"publicURL"`
	// Store is the URL of the store. Empty means a SQLite file in the user's data folder.
	Store string `yaml:"store"`
	// Kafka is the address of the endpoint named default.
	Kafka List `yaml:"kafka"`
	// Topics, Exclude and Group apply to each endpoint that has none of its own.
	Topics  List   `yaml:"topics"`
	Exclude List   `yaml:"exclude"`
	Group   string `yaml:"group"`

	// SchemaRegistry serves each endpoint that has none of its own.
	SchemaRegistry SchemaRegistry `yaml:"schemaRegistry"`

	Endpoints Endpoints `yaml:"endpoints"`
	Routes    []Route   `yaml:"routes"`
	Formats   []Format  `yaml:"formats"`
	// Services names the service behind a dead-letter topic whose records do not.
	Services  map[string]string `yaml:"services"`
	Recovery  []RecoveryRule    `yaml:"recovery"`
	Retention Retention         `yaml:"retention"`
	Auth      Auth              `yaml:"auth"`
	Alerts    Alerts            `yaml:"alerts"`
	Log       Log               `yaml:"log"`

	// The rest are the relay's. ReconnectDelay is 10 seconds if it is not set, and ReconnectJitter 2.
	APIVersion      string         `yaml:"apiVersion"`
	Producers       Producers      `yaml:"producers"`
	Consumers       Consumers      `yaml:"consumers"`
	Metrics         Metrics        `yaml:"metrics"`
	ReconnectDelay  *time.Duration `yaml:"reconnectDelay"`
	ReconnectJitter *time.Duration `yaml:"reconnectJitter"`
}

// DefaultListen is the HTTP address when none is given.
const DefaultListen = "127.0.0.1:8080"

// DefaultEndpoint is the name of the endpoint that --kafka sets.
const DefaultEndpoint = "default"

// Endpoints are the brokers and callbacks, by kind. No two have the same name.
type Endpoints struct {
	Kafka []KafkaEndpoint `yaml:"kafka"`
	Cloud []CloudEndpoint `yaml:"cloud"`
	HTTP  []HTTPEndpoint  `yaml:"http"`
}

// HTTPEndpoint is a callback that takes replays.
type HTTPEndpoint struct {
	Name string `yaml:"name"`
	URL  string `yaml:"url"`
	// Secret, if set, signs each body.
	Secret  string            `yaml:"secret"`
	Headers map[string]string `yaml:"headers"`
	// Timeout is 10 seconds if it is not set.
	Timeout time.Duration `yaml:"timeout"`
}

// KafkaEndpoint is one Kafka cluster.
type KafkaEndpoint struct {
	Name string `yaml:"name"`
	// Endpoint is host:port,... after an optional plaintext://, ssl://, sasl:// or sasl_ssl://.
	Endpoint List `yaml:"endpoint"`
	// Key and Secret are the SASL user and password.
	Key       string `yaml:"key"`
	Secret    string `yaml:"secret"`
	Mechanism string `yaml:"mechanism"`
	TLS       TLS    `yaml:"tls"`

	Topics       List   `yaml:"topics"`
	Exclude      List   `yaml:"exclude"`
	Group        string `yaml:"group"`
	Destinations List   `yaml:"destinations"`
	Compression  string `yaml:"compression"`

	SchemaRegistry SchemaRegistry `yaml:"schemaRegistry"`
}

// TLS names PEM files. Without CA, the system's authorities are trusted.
type TLS struct {
	CA         string `yaml:"ca"`
	Cert       string `yaml:"cert"`
	Key        string `yaml:"key"`
	ServerName string `yaml:"serverName"`
}

// Route sends the replays of some origins elsewhere. The first that matches applies.
type Route struct {
	Endpoint    List        `yaml:"endpoint"`
	Topic       List        `yaml:"topic"`
	Service     List        `yaml:"service"`
	Source      List        `yaml:"source"`
	To          Destination `yaml:"to"`
	Partitioner string      `yaml:"partitioner"`
}

// Destination takes what it leaves empty from the letter's origin. In YAML it may be a topic alone.
type Destination struct {
	Endpoint string `yaml:"endpoint"`
	Topic    string `yaml:"topic"`
}

// Format names the headers of a team's own dead letters.
type Format struct {
	Name      string `yaml:"name"`
	Topic     string `yaml:"topic"`
	Partition string `yaml:"partition"`
	Offset    string `yaml:"offset"`
	Service   string `yaml:"service"`
	Type      string `yaml:"type"`
	Message   string `yaml:"message"`
	Stack     string `yaml:"stack"`
	// Numbers is decimal, the default, or binary.
	Numbers string `yaml:"numbers"`
	// Strip lists further headers to leave off a replay.
	Strip List `yaml:"strip"`
}
