package lambda

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
)

// secretVariable names a secret whose text is the config file. Anyone who can list a function can
// read its environment, which also holds only 4 KB.
const secretVariable = "REDRIVE_CONFIG_SECRET" //nolint:gosec // The name, not the secret.

func readSecret(ctx context.Context, id string) (string, error) {
	// With the store's own wait, this is within the 10 seconds that Lambda allows for a start.
	ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	settings, err := awsconfig.LoadDefaultConfig(ctx)
	if err != nil {
		return "", err
	}
	secret, err := secretsmanager.NewFromConfig(settings).GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &id})
	if err != nil {
		return "", fmt.Errorf("read the secret that %s names; in a VPC that needs NAT or an endpoint for Secrets Manager: %w", secretVariable, err)
	}
	if aws.ToString(secret.SecretString) == "" {
		return "", errors.New("the secret that " + secretVariable + " names must be the text of a config file")
	}
	return *secret.SecretString, nil
}
