// Command list is the Lambda function that serves the routes that read, and surveys the sources on a schedule.
package main

import (
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/lambda"
)

func main() { lambda.Start(api.List) }
