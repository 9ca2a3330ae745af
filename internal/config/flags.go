package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/alecthomas/kong"
)

// Flags are the settings that the command line and the environment can give. Each beats the file.
type Flags struct {
	Config         string   `env:"REDRIVE_CONFIG"     placeholder:"FILE"      help:"YAML file with further settings."`
	ConfigText     string   `env:"REDRIVE_CONFIG_TEXT" placeholder:"YAML" help:"The text of such a file, for where there are no files."`
	Listen         string   `env:"REDRIVE_LISTEN"     placeholder:"HOST:PORT" help:"HTTP address (default 127.0.0.1:8080). Any other than loopback needs credentials, such as REDRIVE_TOKEN."`
	Store          string   `env:"REDRIVE_STORE"      placeholder:"URL"       help:"sqlite:///path, redis://, redis+cluster:// or redis+sentinel://; rediss for TLS (default: a SQLite file in your data folder)."`
	Kafka          []string `env:"REDRIVE_KAFKA"      placeholder:"HOST:PORT" help:"Kafka brokers."`
	Topics         []string `env:"REDRIVE_TOPICS"     placeholder:"PATTERN"   help:"Topics to read (default: the usual names of dead-letter topics, such as *.DLT and *-dlq)."`
	Exclude        []string `env:"REDRIVE_EXCLUDE"    placeholder:"PATTERN"   help:"Topics not to read."`
	Group          string   `env:"REDRIVE_GROUP"      placeholder:"NAME"      help:"Consumer group (default redrive-<store id>)."`
	SchemaRegistry string   `env:"REDRIVE_SCHEMA_REGISTRY" placeholder:"URL" help:"Confluent-compatible schema registry, for reading and searching Avro and Protobuf."`
	LogLevel       string   `env:"REDRIVE_LOG_LEVEL"  placeholder:"LEVEL"     help:"debug, info (default), warn or error."`
	LogFormat      string   `env:"REDRIVE_LOG_FORMAT" placeholder:"FORMAT"    help:"text (default) or json."`
}

// TokenVariable holds one admin token. It is no flag, because other users can see a command line.
const TokenVariable = "REDRIVE_TOKEN" //nolint:gosec // The name, not the token.

// FlagsFromEnvironment is for a program that has no command line.
func FlagsFromEnvironment() (flags Flags, err error) {
	parser, err := kong.New(&flags)
	if err == nil {
		_, err = parser.Parse(nil)
	}
	return flags, err
}

// Load reads the file that the flags name, if any, and lays the flags over it.
func (f Flags) Load() (Config, error) {
	var c Config
	var err error
	switch {
	case f.Config != "" && f.ConfigText != "":
		err = errors.New("give a config file or its text, not both")
	case f.Config != "":
		c, err = ReadFile(f.Config)
	case f.ConfigText != "":
		if err = (Reading{}).decode(strings.NewReader(f.ConfigText), &c); err != nil {
			err = fmt.Errorf("the config's text: %w", err)
		}
	}
	if err != nil {
		return Config{}, err
	}
	c.Listen, c.Store, c.Group = cmp.Or(f.Listen, c.Listen), cmp.Or(f.Store, c.Store), cmp.Or(f.Group, c.Group)
	c.SchemaRegistry.URL = cmp.Or(f.SchemaRegistry, c.SchemaRegistry.URL)
	c.Kafka = firstList(splitList(f.Kafka...), c.Kafka)
	c.Topics = firstList(splitList(f.Topics...), c.Topics)
	c.Exclude = firstList(splitList(f.Exclude...), c.Exclude)
	for i := range c.Endpoints.Kafka {
		// A flag beats the file, also where the file is more specific.
		e := &c.Endpoints.Kafka[i]
		e.Topics, e.Exclude = firstList(splitList(f.Topics...), e.Topics), firstList(splitList(f.Exclude...), e.Exclude)
		if e.Group = cmp.Or(f.Group, e.Group); f.SchemaRegistry != "" && e.SchemaRegistry.URL != "" && cmp.Or(e.Name, DefaultEndpoint) == DefaultEndpoint {
			e.SchemaRegistry.URL = f.SchemaRegistry
		}
	}
	c.Log = Log{Level: cmp.Or(f.LogLevel, c.Log.Level), Format: cmp.Or(f.LogFormat, c.Log.Format)}
	// A token that was read from a file often ends in a line break, which no header could carry.
	if token := strings.TrimSpace(os.Getenv(TokenVariable)); token != "" {
		c.Auth.Tokens = append(c.Auth.Tokens, Token{Name: "admin", Token: token, Role: "admin"})
	}
	return c, nil
}
