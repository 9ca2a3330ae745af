package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/redrive/redrive/internal/queue/kafka"
)

// KafkaEndpoints returns every cluster, with the shared settings filled in and certificates loaded.
func KafkaEndpoints(c *Config) ([]kafka.Config, error) {
	endpoints := slices.Clone(c.Endpoints.Kafka)
	for i := range endpoints {
		endpoints[i].Name = cmp.Or(endpoints[i].Name, DefaultEndpoint)
	}
	if len(c.Kafka) > 0 {
		i := slices.IndexFunc(endpoints, func(e KafkaEndpoint) bool { return e.Name == DefaultEndpoint })
		if i < 0 {
			i, endpoints = len(endpoints), append(endpoints, KafkaEndpoint{Name: DefaultEndpoint})
		}
		// A bare address changes where the endpoint is, and must not turn its encryption off.
		address := strings.Join(c.Kafka, ",")
		if scheme, _, found := strings.Cut(strings.Join(endpoints[i].Endpoint, ","), "://"); found && !strings.Contains(address, "://") {
			address = scheme + "://" + address
		}
		endpoints[i].Endpoint = splitList(address)
	}

	configs := make([]kafka.Config, len(endpoints))
	for i, e := range endpoints {
		if slices.ContainsFunc(endpoints[:i], func(other KafkaEndpoint) bool { return other.Name == e.Name }) {
			return nil, fmt.Errorf("two endpoints are named %q", e.Name)
		}
		configs[i] = kafka.Config{
			Name: e.Name, Compression: e.Compression, Destinations: e.Destinations,
			Group: cmp.Or(e.Group, c.Group), Topics: firstList(e.Topics, c.Topics), Exclude: firstList(e.Exclude, c.Exclude),
		}
		if err := errors.Join(e.connection(&configs[i]), checkPatterns(slices.Concat(configs[i].Topics, configs[i].Exclude, e.Destinations))); err != nil {
			return nil, fmt.Errorf("endpoint %s: %w", e.Name, err)
		}
	}
	return configs, nil
}

// checkPatterns catches a regular expression, or names with spaces between, which would match nothing.
func checkPatterns(patterns []string) error {
	for _, pattern := range patterns {
		if !kafka.IsTopicName(strings.ReplaceAll(pattern, "*", "x")) {
			return fmt.Errorf("no topic can match %q; a pattern is a name in which * stands for any text, and commas go between patterns", pattern)
		}
	}
	return nil
}

// CheckTopics takes exact names.
func CheckTopics(topics ...string) error {
	for _, topic := range topics {
		if !kafka.IsTopicName(topic) {
			return fmt.Errorf("%q is not the name of a topic", topic)
		}
	}
	return nil
}

func (e *KafkaEndpoint) connection(into *kafka.Config) (err error) {
	if len(e.Endpoint) == 0 {
		return errors.New(`it has no address; set "endpoint" to host:port`)
	}
	scheme := ""
	for _, address := range e.Endpoint {
		if prefix, rest, found := strings.Cut(address, "://"); found {
			scheme, address = strings.ToLower(prefix), strings.TrimSuffix(rest, "/")
		}
		if strings.Contains(address, "@") {
			return errors.New(`a user and password go in "key" and "secret", not in the address`)
		}
		if scheme != "" && !strings.Contains(address, ":") {
			address += ":9092"
		}
		_, port, err := net.SplitHostPort(address)
		if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
			return fmt.Errorf("%q is not host:port", address)
		}
		into.Brokers = append(into.Brokers, address)
	}

	hasLogin, hasTLSFiles := e.Key != "" || e.Secret != "" || e.Mechanism != "", e.TLS != TLS{}
	useSASL, useTLS, mechanism := hasLogin, hasTLSFiles, strings.ToUpper(cmp.Or(e.Mechanism, "PLAIN"))
	if scheme != "" {
		if !slices.Contains([]string{"plaintext", "ssl", "sasl", "sasl_plaintext", "sasl_ssl", "ssl_sasl"}, scheme) {
			return fmt.Errorf("%s:// is not one of plaintext://, ssl://, sasl:// and sasl_ssl://", scheme)
		}
		useSASL, useTLS = strings.Contains(scheme, "sasl"), strings.Contains(scheme, "ssl")
	}
	switch {
	case hasLogin && scheme == "" && !useTLS:
		return errors.New("say whether the password travels encrypted: start the address with sasl_ssl:// or sasl://")
	case hasLogin && !useSASL:
		return fmt.Errorf(`it has "key" or "secret", but %s:// does not log in; use sasl_ssl:// or sasl://`, scheme)
	case hasTLSFiles && !useTLS:
		return fmt.Errorf(`it has "tls" settings, but %s:// does not encrypt; use ssl:// or sasl_ssl://`, scheme)
	case mechanism == kafka.MSKIAM && (!useTLS || e.Key+e.Secret != ""):
		return errors.New(`AWS_MSK_IAM needs sasl_ssl://, and takes no "key" or "secret"`)
	case useSASL && mechanism != kafka.MSKIAM && (e.Key == "" || e.Secret == ""):
		return errors.New(`SASL needs "key" and "secret" on the endpoint in the config file`)
	}
	if useSASL {
		into.SASL = &kafka.SASL{Mechanism: mechanism, User: e.Key, Password: e.Secret}
	}
	if useTLS {
		into.TLS, err = e.TLS.load()
	}
	return err
}

func (t TLS) load() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: t.ServerName}
	if t.CA != "" {
		pem, err := os.ReadFile(t.CA)
		if err != nil {
			return nil, fmt.Errorf("tls.ca: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("tls.ca: %s holds no PEM certificate", t.CA)
		}
	}
	if t.Cert != "" || t.Key != "" {
		// One file often holds both.
		certificate, err := tls.LoadX509KeyPair(cmp.Or(t.Cert, t.Key), cmp.Or(t.Key, t.Cert))
		if err != nil {
			return nil, fmt.Errorf("tls.cert and tls.key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
