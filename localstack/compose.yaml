# 4.14.0 is the last LocalStack that starts without a token. up.sh creates the functions in it.
name: redrive-localstack

services:
  localstack:
    image: localstack/localstack:4.14.0
    ports: ["127.0.0.1:4566:4566"]
    environment:
      LAMBDA_DOCKER_NETWORK: redrive-localstack_default
    # LocalStack runs each function in a container of its own.
    volumes: [/var/run/docker.sock:/var/run/docker.sock]
    depends_on: [redis]

  redis:
    image: redis:7
    command: [redis-server, --appendonly, "yes", --appendfsync, always]
    volumes: [redis:/data]

volumes:
  redis:
