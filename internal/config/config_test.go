package config_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/internal/queue/kafka"
)

const (
	sample = "testdata/redrive.yaml"
	secret = "s3cret: #{not}\n  yaml ${X}"
)

func setSecrets(t *testing.T) {
	t.Setenv("KAFKA_PASSWORD", secret)
	t.Setenv("ON_CALL_TOKEN", "0123")
	t.Setenv("REDRIVE_TOKEN", "")
}

func read(t *testing.T, text string) (config.Config, error) {
	path := filepath.Join(t.TempDir(), "redrive.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return config.ReadFile(path)
}

func TestTheSampleIsRead(t *testing.T) {
	setSecrets(t)
	c, err := config.Flags{Config: sample}.Load()
	require.NoError(t, err)
	assert.Equal(t, []config.Token{{Name: "on-call", Token: "0123", Role: "operator"}}, c.Auth.Tokens)
	assert.Equal(t, []config.Destination{{Topic: "orders.billing"}, {Endpoint: "eu", Topic: "eu.legacy"}}, []config.Destination{c.Routes[0].To, c.Routes[1].To})

	endpoints, err := config.KafkaEndpoints(&c)
	require.NoError(t, err)
	assert.Equal(t, &kafka.SASL{Mechanism: "SCRAM-SHA-512", User: "redrive", Password: secret}, endpoints[0].SASL)
	assert.Equal(t, []string{"*.DLT", "*-failed"}, endpoints[0].Topics)
	assert.Equal(t, kafka.Config{
		Name: "eu", Brokers: []string{"127.0.0.1:9192", "127.0.0.1:9292"}, Compression: "zstd",
		Topics: []string{"eu.dlq"}, Exclude: []string{"staging.*"}, Destinations: []string{"eu.*"},
	}, endpoints[1])
}

func TestFlagsBeatTheFileAndKeepItsCredentials(t *testing.T) {
	setSecrets(t)
	c, err := config.Flags{Config: sample, Listen: "127.0.0.1:1", Kafka: []string{"127.0.0.1:2"}, Topics: []string{"a", " b"}}.Load()
	require.NoError(t, err)
	assert.Equal(t, []string{"127.0.0.1:1", "redis://127.0.0.1:6379"}, []string{c.Listen, c.Store})
	endpoints, err := config.KafkaEndpoints(&c)
	require.NoError(t, err)
	assert.Equal(t, []string{"127.0.0.1:2"}, endpoints[0].Brokers)
	assert.NotNil(t, endpoints[0].TLS)
	assert.NotNil(t, endpoints[0].SASL)
	assert.Equal(t, []string{"a", "b"}, endpoints[1].Topics)
}

func TestAFileMeansTheSameHoweverItWasSaved(t *testing.T) {
	setSecrets(t)
	want, err := config.ReadFile(sample)
	require.NoError(t, err)
	raw, err := os.ReadFile(sample)
	require.NoError(t, err)
	text := string(raw)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)

	for _, saved := range []string{"\uFEFF" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16, "# ours\n---\n" + text + "---\n", strings.TrimSpace(text)} {
		got, err := read(t, saved)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestAnchorsAndEscapesWork(t *testing.T) {
	setSecrets(t)
	c, err := read(t, "group: $${KEPT}\nendpoints:\n  kafka:\n    - &a {name: a, secret: '${KAFKA_PASSWORD}'}\n    - <<: *a\n      name: b\n")
	require.NoError(t, err)
	assert.Equal(t, "${KEPT}", c.Group)
	assert.Equal(t, []config.KafkaEndpoint{{Name: "a", Secret: secret}, {Name: "b", Secret: secret}}, c.Endpoints.Kafka)
}

func TestAVariableCanGiveANumberOrATime(t *testing.T) {
	t.Setenv("LIMIT", "0")
	t.Setenv("EVERY", "90s")
	c, err := read(t, "alerts:\n  threshold: ${LIMIT}\n  every: '${EVERY}'\n  enabled: off")
	require.NoError(t, err)
	assert.Equal(t, config.Alerts{Threshold: new(int64(0)), Every: 90 * time.Second, Enabled: new(false)}, c.Alerts)
}

func TestAMistakeIsNamedAndNoSecretIsShown(t *testing.T) {
	const endpoint = "endpoints:\n  kafka:\n    - "
	for text, words := range map[string]string{
		"listen: a\nstor: x":                                               `line 2: unknown key "stor"; the file takes alerts, apiVersion, auth, consumers,`,
		"auth:\n  tokens:\n    - name: a\n      rol: x":                    `line 4: unknown key "rol"; an item of tokens takes name, role, token`,
		"auth:\n  tokens: hunter2":                                         "line 2: tokens must hold a list",
		"auth: {tokens: [{token:hunter2}]}":                                `unknown key "token"`,
		"\nstore: ${NOT_SET_ANYWHERE}":                                     "line 2: the environment variable NOT_SET_ANYWHERE is not set",
		"store: a\nstore: b":                                               `line 2: mapping key "store" already defined`,
		"store: a\n---\nlisten: b":                                         "line 2: a second YAML document",
		"topics:\n  - *.DLT":                                               "needs quotes",
		"log:\n\tlevel: warn":                                              "a tab in place of spaces",
		"routes: &a [*a]":                                                  "must hold keys and values",
		"# " + strings.Repeat("x", 2<<20):                                  "larger than",
		"kafka: broker":                                                    `"broker" is not host:port`,
		"kafka: http://broker:1":                                           "http:// is not one of",
		"kafka: sasl://a:hunter2@broker:1":                                 "not in the address",
		"kafka: sasl_ssl://broker:1":                                       `SASL needs "key" and "secret"`,
		"kafka: b:1\ntopics: '.*\\.DLT$'":                                  "no topic can match",
		endpoint + "{endpoint: 'b:1', key: a, secret: hunter2}":            "say whether the password travels encrypted",
		endpoint + "{endpoint: 'ssl://b:1', key: a, secret: hunter2}":      "does not log in",
		endpoint + "{endpoint: 'plaintext://b:1', tls: {ca: x}}":           "does not encrypt",
		endpoint + "{endpoint: 'ssl://b:1', tls: {ca: " + sample + "}}":    "holds no PEM certificate",
		endpoint + "{name: a, endpoint: 'b:1'}\n    - {name: a}":           `two endpoints are named "a"`,
		"routes: [{topic: a}]":                                             `route 1 has no "to"`,
		"routes: [{to: {endpoint: eu}}]":                                   `there is no endpoint "eu"`,
		"routes: [{to: a, partitioner: md5}]":                              "not one of murmur2",
		"formats: [{name: a}]":                                             "at least one header",
		"auth: {tokens: [{name: a, token: hunter2, role: root}]}":          `the role "root"`,
		"auth: {tokens: [{name: a, token: ' ', role: admin}]}":             "token a is empty",
		"auth: {tokens: [&a {name: a, token: hunter2, role: viewer}, *a]}": "the same as an earlier one",
		"alerts:\n  every: 300":                                            "line 2: every must be a time with a unit",
		"alerts: {threshold: 1.5}":                                         "threshold must be a whole number",
		"alerts: {enabled: maybe}":                                         "enabled must be true or false",
		"alerts: {cooldown: -1h}":                                          "cannot be negative",
		"alerts: {channels: [{type: teams}]}":                              `type "teams" is not one of`,
		"alerts: {channels: [{type: slack, url: hooks/hunter2}]}":          "channel 1: url must be",
		"alerts: {channels: [&a {type: slack, url: 'http://a'}, *a]}":      "two channels are named slack",
		"alerts: {channels: [{type: pagerduty}]}":                          "routingKey",
		"alerts: {channels: [{type: email, host: a, from: a@example.com, to: b@example.com}]}": "host:port",
		"alerts: {channels: [{type: email, host: 'a:25', from: a@example.com}]}":               "to must list",
		"auth: {jwt: [{roles: {a: admin}}]}":                                                   `needs a "secret", or an "issuer"`,
		"auth: {jwt: [{issuer: 'https://a', roles: {a: admin}}]}":                              `needs an "audience"`,
		"auth: {jwt: [{issuer: 'http://a', audience: b, roles: {a: admin}}]}":                  "must be an https:// URL",
		"auth: {jwt: [{secret: hunter2}]}":                                                     `needs "roles"`,
		"auth: {networks: [{cidr: 10.0.0.0/33, role: viewer}]}":                                "neither an address nor a network",
		"log: {level: loud}": `the log level "loud"`,
	} {
		c, err := read(t, text)
		if err == nil {
			_, endpoints := config.KafkaEndpoints(&c)
			_, routes := config.NewResolver(&c, nil)
			_, formats := config.FormatSet(&c)
			_, auth := config.NewAuthenticator(c.Auth)
			_, log := config.NewLogger(c.Log, io.Discard)
			_, _, alerts := config.BuildAlerts(c.Alerts, nil)
			err = errors.Join(endpoints, routes, formats, auth, log, alerts)
		}
		if assert.ErrorContains(t, err, words) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}
