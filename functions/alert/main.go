// Command alert is the Lambda function that evaluates and sends alerts on a schedule.
package main

import (
	"github.com/redrive/redrive/internal/api"
	"github.com/redrive/redrive/internal/lambda"
)

func main() { lambda.Start(api.Alert) }
