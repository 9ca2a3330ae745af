version: "3"

env:
  AWS_EC2_METADATA_DISABLED: "true"

vars:
  REAL_TEST: go test -tags real -vet off -count 1 -p 1 -parallel 4 -timeout 15m

tasks:
  default:
    cmds: [task --list]
    silent: true

  demo:
    desc: Run Redrive with a broker and a shop whose consumers fail
    cmds: [go run ./functions/redrive serve --demo]

  build:
    desc: Build ./redrive
    env: {CGO_ENABLED: "0"}
    cmds: [go build -trimpath -o redrive ./functions/redrive]

  package:
    desc: Build the Lambda functions' zips into dist/
    env: {CGO_ENABLED: "0"}
    cmds:
      - for: [ingest, retry, list, alert]
        cmd: |
          GOOS=linux GOARCH={{.LAMBDA_ARCH | default "arm64"}} go build -trimpath -tags lambda.norpc -ldflags "-s -w" -o dist/{{.ITEM}}/bootstrap ./functions/{{.ITEM}}
          go run github.com/aws/aws-lambda-go/cmd/build-lambda-zip -o dist/{{.ITEM}}.zip dist/{{.ITEM}}/bootstrap
          # A larger zip means that something was linked by mistake, and slows each start.
          test $(wc -c <dist/{{.ITEM}}.zip) -lt 20000000

  release:
    desc: Build the archives, the Lambda zips and their checksums into dist/release, and try them (needs zip and shasum)
    cmds: [{task: package}, infra/release.sh, go test -tags release -count 1 -timeout 20m ./tests/release]

  deploy:
    desc: Deploy the functions with SAM (the first time, task deploy -- --guided)
    deps: [package]
    dir: infra
    cmds: ["sam deploy --language-extensions --resolve-s3 --capabilities CAPABILITY_IAM CAPABILITY_AUTO_EXPAND {{.CLI_ARGS}}"]

  localstack:
    desc: Run the functions in LocalStack (needs Docker, the AWS CLI and REDRIVE_TOKEN)
    cmds:
      - {task: package, vars: {LAMBDA_ARCH: "{{ARCH}}"}}
      - docker compose -f localstack/compose.yaml up --detach --wait --force-recreate
      - localstack/up.sh

  test:
    desc: Run the tests that need only Go
    cmds: [go test ./...]

  test:real:
    desc: Run the tests on real Kafka and Redis (docs/testing.md lists what it needs)
    deps: [real:journeys, real:rest]

  # Most of a suite's time is waiting, so two lanes run side by side. Each has its own servers,
  # and one package at a time, because a test stops the broker.
  real:journeys:
    internal: true
    deps: [real:build]
    cmds:
      - task: with-servers
        vars:
          COMMAND: |
            {{.REAL_TEST}} -race ./tests/e2e ./tests/relay ./tests/dashboard ./tests/cli

  real:rest:
    internal: true
    deps: [real:build]
    cmds:
      - task: with-servers
        vars:
          SERVERS: REDRIVE_TEST_DIR={{.ROOT_DIR}}/.servers/second REDRIVE_TEST_PORT=19100
          # Many processes are too slow with the race detector, and the second suite measures memory.
          COMMAND: |
            {{.REAL_TEST}} -race ./functions/{consumer,service} ./internal/{alert,alert/channel,batch,job,queue/kafka,router,store/redis} ./tests/{lambda,queues}
            {{.REAL_TEST}} ./tests/{docs,interop,stored,traces,limits,faults}

  # Otherwise each lane would compile the same packages at the same time.
  real:build:
    internal: true
    run: once
    env: {GOGC: "400"}
    cmds: ["go build -tags real -race ./..."]

  ci:
    deps: [ci:journeys, ci:rest, ci:builds]

  ci:journeys:
    internal: true
    cmds: [{task: real:journeys}, tests/fuzz.sh 2000x blind]

  # These linters build in folders that some of those suites use.
  ci:rest:
    internal: true
    cmds: [{task: lint:rest}, {task: real:rest}]

  # This lane takes the time in which the others wait.
  ci:builds:
    internal: true
    env: {GOGC: "400"}
    cmds: ["nice {{.TASK_EXE}} lint:go package"]

  bench:
    desc: Compare Redrive with plain programs on real servers (task bench -- -only intake)
    cmds:
      - task: with-servers
        vars: {COMMAND: "go run -tags real ./tests/bench {{.CLI_ARGS}}"}

  faults:
    desc: Inject 220 faults into a flow of a million records (task faults -- -seed 2)
    cmds:
      - task: with-servers
        vars: {COMMAND: "go test -tags real -count 1 -v -timeout 2h ./tests/faults -faults 55 -records 1000000 {{.CLI_ARGS}}"}

  soak:
    desc: Work for 30 minutes, and compare memory and goroutines
    cmds:
      - task: with-servers
        vars: {COMMAND: "go test -tags real -count 1 -v -timeout 1h ./tests/limits -run Flat -soak 30m"}

  fuzz:
    desc: Run each fuzz target (task fuzz -- 5m)
    cmds: ["tests/fuzz.sh {{.CLI_ARGS}}"]

  vuln:
    desc: Look for known vulnerabilities in the code that Redrive calls
    cmds: ["go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 {{.CLI_ARGS}} ./functions/..."]

  with-servers:
    internal: true
    cmds:
      - "{{.SERVERS}} tests/servers/servers.sh start"
      - defer: "{{.SERVERS}} tests/servers/servers.sh stop"
      - |
        eval "$({{.SERVERS}} tests/servers/servers.sh env)"
        {{.COMMAND}}

  openapi:
    desc: Write openapi/openapi.json from the code, and the Go client from that
    cmds: [go test ./internal/api -run OpenAPI -update, go generate ./openapi]

  lint:
    desc: Run the linters (needs golangci-lint, shellcheck, docker-compose, promtool, Maven, cfn-lint, sam, ruff, mypy, dotnet, and npm install in tests/traces and internal/dashboard)
    cmds: [{task: lint:go}, {task: lint:rest}]

  lint:go:
    vars:
      FAKES: {sh: "git grep --untracked -lE '^//go:build .*!(real|release)' '*.go' | sed 's|^|./|; s|/[^/]*$||' | sort -u | xargs"}
    cmds:
      - go mod tidy -diff
      # The client is made in a copy, because tests may be compiling it.
      - mkdir -p .task && cp -R openapi .task && go generate .task/openapi/doc.go && cmp {.task/,}openapi/client.gen.go
      - go vet -tags real,release ./...
      - golangci-lint run --build-tags real,release
      # Those tags leave out the fakes.
      - go vet {{.FAKES}}
      - golangci-lint run {{.FAKES}}

  lint:rest:
    cmds:
      - npm run --silent --prefix internal/dashboard lint
      - git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck
      - mvn -q -B -f tests/interop/java/pom.xml compile
      - javac -Xlint -Werror -d .task/traces/java tests/traces/java/Shop.java
      - ruff check --no-cache tests/traces/python
      - mypy --strict --cache-dir .task/traces/mypy tests/traces/python
      - tests/traces/node_modules/.bin/tsc --project tests/traces
      - >-
        DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE=1 DOTNET_NOLOGO=1
        DOTNET_GENERATE_ASPNET_CERTIFICATE=0 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
        dotnet build --disable-build-servers --artifacts-path .task/traces/dotnet tests/traces/dotnet
      - REDRIVE_TOKEN=unused docker-compose -f infra/compose.yaml config --quiet
      - docker-compose -f localstack/compose.yaml config --quiet
      - promtool check rules infra/monitoring/rules.yaml
      - promtool test rules infra/monitoring/rules_test.yaml
      - cfn-lint infra/template.yaml
      - SAM_CLI_TELEMETRY=0 sam validate --lint --region eu-west-1 --template infra/template.yaml
