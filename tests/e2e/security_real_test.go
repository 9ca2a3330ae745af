//go:build real

package e2e_test

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"

	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/config"
	"github.com/redrive/redrive/tests/rig"
	"github.com/redrive/redrive/tests/servers"
)

func (s *shop) through(endpoint config.KafkaEndpoint) *shop {
	s.config.Kafka, s.config.Endpoints.Kafka = nil, []config.KafkaEndpoint{endpoint}
	return s.start()
}

func TestSecuredListeners(t *testing.T) {
	t.Parallel()
	cert := func(name string) string { return filepath.Join(servers.Env(t, "REDRIVE_TEST_CERTS"), name) }
	trusted := config.TLS{CA: cert("ca.pem")}
	mtls := config.List{"ssl://" + servers.Env(t, "REDRIVE_TEST_KAFKA_MTLS")}
	sasl := config.List{"sasl://" + servers.Env(t, "REDRIVE_TEST_KAFKA_SASL")}
	saslTLS := config.List{"sasl_ssl://" + servers.Env(t, "REDRIVE_TEST_KAFKA_SASL_TLS")}

	for name, endpoint := range map[string]config.KafkaEndpoint{
		"mTLS":                   {Endpoint: mtls, TLS: config.TLS{CA: trusted.CA, Cert: cert("client.pem"), Key: cert("client.key")}},
		"PLAIN":                  {Endpoint: sasl, Key: "redrive", Secret: "redrive-secret"},
		"PLAIN over TLS":         {Endpoint: saslTLS, TLS: trusted, Key: "redrive", Secret: "redrive-secret"},
		"SCRAM-SHA-256":          {Endpoint: sasl, Key: "redrive", Secret: "redrive-secret", Mechanism: "scram-sha-256"},
		"SCRAM-SHA-512 over TLS": {Endpoint: saslTLS, TLS: trusted, Key: "redrive", Secret: "redrive-secret", Mechanism: "SCRAM-SHA-512"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newShop(t).through(endpoint)
			s.fail(text("k", "v"))
			s.AwaitCount(1)
			assert.Equal(t, "v", string(s.replay(1, nil).Value))
		})
	}

	for words, endpoint := range map[string]config.KafkaEndpoint{
		"SASL Authentication failed": {Endpoint: sasl, Key: "redrive", Secret: "hunter2"},
		"unknown authority":          {Endpoint: saslTLS, Key: "redrive", Secret: "hunter2"},
		"may expect TLS or SASL":     {Endpoint: config.List{servers.Env(t, "REDRIVE_TEST_KAFKA_SASL")}},
	} {
		t.Run(words, func(t *testing.T) {
			s := newShop(t).through(endpoint)
			rig.Eventually(t, "the reason", func() bool { return s.Log.Has(words) })
			s.AwaitReadiness(http.StatusServiceUnavailable)
			assert.NotContains(t, s.Log.String(), "hunter2")
		})
	}
}

func TestATopicThatMayNotBeReadIsReportedAndSkipped(t *testing.T) {
	t.Parallel()
	s := newShop(t)
	secret, closed := s.Topic("secret.DLT", 1), s.Topic("closed", 1)
	grant := func(topic string, operation kadm.ACLOperation) {
		created, err := s.Admin.CreateACLs(t.Context(),
			kadm.NewACLs().Topics(topic).ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:limited").AllowHosts().Operations(operation))
		require.NoError(t, err)
		require.NoError(t, created[0].Err)
	}
	grant(secret, kadm.OpDescribe)
	grant(closed, kadm.OpDescribe)
	grant(s.orders, kadm.OpWrite)
	s.Produce(secret, text("k", "secret"))
	s.fail(text("k", "v"))

	s.through(config.KafkaEndpoint{Endpoint: config.List{"sasl://" + servers.Env(t, "REDRIVE_TEST_KAFKA_SASL")}, Key: "limited", Secret: "limited-secret"})
	s.AwaitSource(secret, func(s api.SourceStats) bool { return s.Problem == "Redrive may not read this topic" })
	s.AwaitCount(1)
	s.AwaitReadiness(http.StatusOK)
	assert.Contains(t, s.Log.String(), "grant Read on it")

	s.Refused(http.StatusConflict, "grant DescribeConfigs", rig.Action("replay", 1), nil)
	s.Refused(http.StatusBadGateway, "grant Write", rig.Action("replay", 1), object{"to": closed, "force": true})
	s.replay(1, object{"force": true})

	grant(secret, kadm.OpRead)
	s.AwaitCount(2)

	s.Stop()
	s.config.Group = s.Prefix + "closed"
	_, err := s.Admin.CreateACLs(t.Context(),
		kadm.NewACLs().Groups(s.config.Group).ResourcePatternType(kadm.ACLPatternLiteral).Allow("User:other").AllowHosts().Operations(kadm.OpRead))
	require.NoError(t, err)
	s.start().AwaitSource(s.dlt, func(s api.SourceStats) bool { return s.Problem == "Redrive may not use its consumer group" })
	s.AwaitReadiness(http.StatusServiceUnavailable)
}
