package kafka

import (
	"encoding/base64"
	"testing"

	"github.com/IBM/sarama"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnMSKTokenIsSignedForTheBrokersRegion(t *testing.T) {
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test", "AWS_REGION": "us-east-1",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
	} {
		t.Setenv(name, value)
	}
	var provider sarama.AccessTokenProvider = mskTokens{regionOf([]string{"b-1.shop.abc123.c2.kafka.eu-west-1.amazonaws.com:9098"})}
	token, err := provider.Token()
	require.NoError(t, err)
	signed, err := base64.RawURLEncoding.DecodeString(token.Token)
	require.NoError(t, err)
	assert.Regexp(t, `Action=kafka-cluster%3AConnect.*eu-west-1%2Fkafka-cluster.*X-Amz-Signature=`, string(signed))
	assert.Equal(t, "us-east-1", regionOf([]string{"broker:9098"}))
}
