version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - durationcheck
    - errchkjson
    - errorlint
    - exhaustive
    - forcetypeassert
    - gocritic
    - godot
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sloglint
    - sqlclosecheck
    - testifylint
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    testifylint:
      # Tests compare JSON byte for byte, which is the point of them.
      disable: [encoded-compare]
    nolintlint:
      require-explanation: true
      require-specific: true
      # Some apply on one system only.
      allow-unused: true
    depguard:
      # docs/architecture.md gives the layers.
      rules:
        product:
          files: ["**/internal/**/*.go", "**/functions/**/*.go", "!**/storetest/*.go", "!$test"]
          deny:
            - {pkg: github.com/redrive/redrive/tests, desc: only tests use these}
        letter:
          files: ["**/internal/letter/*.go", "!$test"]
          allow: [$gostd]
        plumbing:
          files: ["**/internal/{archive,batch,budget,dashboard,glob,logs,pacing,patch,post,terminal}/*.go", "!$test"]
          deny:
            - {pkg: github.com/redrive/redrive/, desc: plumbing imports nothing of Redrive}
        parts:
          files: ["**/internal/{auth,fingerprint,format,queue,queue/lossless,router,schema,search,store,sweep,wire}/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/redrive/redrive/internal/batch$
            - github.com/redrive/redrive/internal/budget$
            - github.com/redrive/redrive/internal/fingerprint$
            - github.com/redrive/redrive/internal/format$
            - github.com/redrive/redrive/internal/glob$
            - github.com/redrive/redrive/internal/logs$
            - github.com/redrive/redrive/internal/pacing$
            - github.com/redrive/redrive/internal/patch$
            - github.com/redrive/redrive/internal/post$
            - github.com/redrive/redrive/internal/letter$
            - github.com/redrive/redrive/internal/queue$
            - github.com/redrive/redrive/internal/schema$
            - github.com/redrive/redrive/internal/store$
          deny:
            - {pkg: github.com/redrive/redrive/, desc: parts import only plumbing and each other}
        functions:
          files: ["**/internal/{alert,ingest,job,list,recovery,relay,retention,retry,transfer}/*.go", "!$test"]
          deny:
            - {pkg: net/http, desc: functions know no HTTP}
            - {pkg: github.com/danielgtaylor/huma, desc: functions know no HTTP}
            - {pkg: github.com/redrive/redrive/internal/api, desc: functions know no HTTP}
            - {pkg: github.com/redis, desc: functions know no database or broker}
            - {pkg: github.com/IBM/sarama, desc: functions know no database or broker}
            - {pkg: github.com/redrive/redrive/internal/store/, desc: functions know no database or broker}
            - {pkg: github.com/redrive/redrive/internal/queue/kafka, desc: functions know no database or broker}
            - {pkg: github.com/redrive/redrive/internal/queue/cloud, desc: functions know no database or broker}
            - {pkg: github.com/redrive/redrive/internal/queue/webhook, desc: functions know no database or broker}
            - {pkg: github.com/redrive/redrive/internal/app, desc: functions do not know how they are run}
            - {pkg: github.com/redrive/redrive/internal/config, desc: functions do not know how they are run}
        databases:
          files: ["**/internal/store/{redis,sqlite}/*.go", "!$test"]
          list-mode: lax
          allow: [github.com/redrive/redrive/internal/store$, github.com/redrive/redrive/internal/pacing]
          deny:
            - {pkg: github.com/redrive/redrive/, desc: drivers hold bytes and no rules}
        brokers:
          files: ["**/internal/queue/**/*.go", "!$test"]
          deny:
            - {pkg: github.com/redrive/redrive/internal/store, desc: brokers know no store}
        api:
          files: ["**/internal/api/*.go", "!$test"]
          deny:
            - {pkg: github.com/redrive/redrive/internal/store/, desc: the API knows no database or broker}
            - {pkg: github.com/redrive/redrive/internal/queue/, desc: the API knows no database or broker}
            - {pkg: github.com/redrive/redrive/internal/config, desc: the API does not know how it is run}
        lambda:
          files: ["**/internal/{app,config,lambda}/*.go", "**/functions/{alert,ingest,list,retry}/*.go", "!$test"]
          deny:
            - {pkg: github.com/redrive/redrive/internal/drivers, desc: Lambda does not link this}
            - {pkg: github.com/redrive/redrive/internal/store/sqlite, desc: Lambda does not link this}
            - {pkg: github.com/redrive/redrive/internal/demo, desc: Lambda does not link this}
            - {pkg: github.com/redrive/redrive/internal/cli, desc: Lambda does not link this}
            - {pkg: github.com/redrive/redrive/internal/queue/cloud/google, desc: Lambda does not link this}
            - {pkg: github.com/redrive/redrive/internal/queue/cloud/rabbit, desc: Lambda does not link this}
        consumer:
          files: ["**/functions/consumer/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/redrive/redrive/internal/format
            - github.com/redrive/redrive/internal/letter
            - github.com/redrive/redrive/internal/logs
            - github.com/redrive/redrive/internal/pacing
            - github.com/redrive/redrive/internal/post
            - github.com/redrive/redrive/internal/queue/lossless
            - github.com/redrive/redrive/internal/wire
          deny:
            - {pkg: github.com/redrive/redrive/, desc: it stays light}
            - {pkg: github.com/redis, desc: it stays light}
            - {pkg: github.com/danielgtaylor/huma, desc: it stays light}
            - {pkg: gocloud.dev, desc: it stays light}
        client:
          files: ["**/internal/cli/client/*.go"]
          list-mode: lax
          allow: [github.com/redrive/redrive/internal/terminal, github.com/redrive/redrive/internal/wire, github.com/redrive/redrive/internal/pacing]
          deny:
            - {pkg: github.com/redrive/redrive/internal, desc: the client commands know only the public API}
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests start programs and read files that they name themselves.
      - path: _test\.go
        linters: [gosec, noctx]
      # Every answer goes to read, which closes it.
      - path: internal/cli/client/
        linters: [bodyclose]

issues:
  max-same-issues: 0

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/redrive/redrive]
