// Command retry is the Lambda function that serves the routes that replay and drop, and does bulk work on a schedule.
package main

import (
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/lambda"
)

func main() { lambda.Start(api.Retry) }
