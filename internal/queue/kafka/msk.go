package kafka

import (
	"context"
	"errors"
	"os"
	"regexp"

	"github.com/IBM/sarama"
	"github.com/aws/aws-msk-iam-sasl-signer-go/signer"
)

// MSKIAM is the SASL mechanism that logs in to Amazon MSK with the process's AWS credentials.
const MSKIAM = "AWS_MSK_IAM"

var mskHost = regexp.MustCompile(`\.kafka(?:-serverless)?\.([a-z0-9-]+)\.amazonaws\.com`)

// regionOf prefers the broker's name, since a cluster can be in another region than its client.
func regionOf(brokers []string) string {
	for _, broker := range brokers {
		if match := mskHost.FindStringSubmatch(broker); match != nil {
			return match[1]
		}
	}
	return os.Getenv("AWS_REGION")
}

// mskTokens signs a new token for each connection, since one lasts 15 minutes.
type mskTokens struct {
	region string
}

func (m mskTokens) Token() (*sarama.AccessToken, error) {
	if m.region == "" {
		return nil, errors.New("the broker's name does not say which region it is in; set AWS_REGION")
	}
	ctx, cancel := context.WithTimeout(context.Background(), requestTimeout)
	defer cancel()
	token, _, err := signer.GenerateAuthToken(ctx, m.region)
	return &sarama.AccessToken{Token: token}, err
}
