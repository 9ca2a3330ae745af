// Command ingest is the Lambda function that stores Kafka and SQS events, and serves the routes that push.
package main

import (
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/lambda"
)

func main() { lambda.Start(api.Ingest) }
