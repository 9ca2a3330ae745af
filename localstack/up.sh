#!/usr/bin/env bash
# Creates the four functions in a new LocalStack, with an SQS queue and its dead-letter queue,
# a schedule, and a URL for each function that serves HTTP.
set -euo pipefail

dist=${REDRIVE_DIST:-$(dirname "${BASH_SOURCE[0]}")/../dist}
: "${REDRIVE_TOKEN:?choose a token for the HTTP API}"
endpoint=${REDRIVE_LOCALSTACK:-http://127.0.0.1:4566}
export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_REGION=eu-west-1 AWS_DEFAULT_REGION=eu-west-1 AWS_PAGER=""
unset AWS_PROFILE AWS_SESSION_TOKEN

# Version 1 of the CLI ignores AWS_ENDPOINT_URL for SQS, and would call AWS itself.
aws() { command aws --endpoint-url "$endpoint" "$@"; }

# get <field> <arguments...> makes a call and prints one field of its answer.
get() { aws "${@:2}" --query "$1" --output text; }

account=$(get Account sts get-caller-identity)
dlq=arn:aws:sqs:$AWS_REGION:$account:orders-dlq
aws sqs create-queue --queue-name orders-dlq --attributes VisibilityTimeout=180 >/dev/null
aws sqs create-queue --queue-name orders \
  --attributes '{"RedrivePolicy": "{\"deadLetterTargetArn\": \"'"$dlq"'\", \"maxReceiveCount\": 1}"}' >/dev/null

# LocalStack gives each function its own address in AWS_ENDPOINT_URL.
aws secretsmanager create-secret --name redrive-config --secret-string "
store: redis://redis:6379
auth: {tokens: [{name: admin, role: admin, token: '${REDRIVE_TOKEN//\'/\'\'}'}]}
endpoints:
  cloud: [{name: aws, url: 'awssqs://sqs.$AWS_REGION.amazonaws.com/$account', sources: orders-dlq}]
" >/dev/null

role=$(get Role.Arn iam create-role --role-name redrive --assume-role-policy-document \
  '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": {"Service": "lambda.amazonaws.com"}, "Action": "sts:AssumeRole"}]}')
aws events put-rule --name redrive --schedule-expression 'rate(1 minute)' >/dev/null

case $(uname -m) in
  arm64 | aarch64) architecture=arm64 ;;
  *) architecture=x86_64 ;;
esac
for name in ingest retry list alert; do
  function=$(get FunctionArn lambda create-function --function-name "redrive-$name" --role "$role" \
    --runtime provided.al2023 --architectures "$architecture" --handler bootstrap --timeout 30 \
    --zip-file "fileb://$dist/$name.zip" --environment 'Variables={REDRIVE_CONFIG_SECRET=redrive-config}')
  aws lambda wait function-active-v2 --function-name "redrive-$name"
  if [[ $name == ingest ]]; then
    aws lambda create-event-source-mapping --function-name redrive-ingest --event-source-arn "$dlq" >/dev/null
  else
    aws events put-targets --rule redrive --targets "Id=$name,Arn=$function" >/dev/null
  fi
  if [[ $name != alert ]]; then
    url=$(get FunctionUrl lambda create-function-url-config --function-name "redrive-$name" --auth-type NONE)
    echo "$name: $url"
  fi
done
