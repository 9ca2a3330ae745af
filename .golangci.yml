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
      rules:
        letter:
          files: ["**/internal/letter/*.go", "!$test"]
          allow: [$gostd]
        handlers:
          files: ["**/internal/ingest/*.go", "**/internal/retry/*.go", "**/internal/list/*.go", "**/internal/alert/*.go", "**/internal/job/*.go", "**/internal/relay/*.go",
            "**/internal/search/*.go", "**/internal/recovery/*.go", "**/internal/retention/*.go", "**/internal/transfer/*.go", "!$test"]
          deny:
            - {pkg: net/http, desc: handlers know no HTTP}
            - {pkg: github.com/danielgtaylor/huma, desc: handlers know no HTTP}
            - {pkg: github.com/redis, desc: handlers know no database}
            - {pkg: github.com/redrive/redrive/internal/store/, desc: handlers know no database}
            - {pkg: github.com/redrive/redrive/internal/queue/kafka, desc: handlers know no broker}
            - {pkg: github.com/redrive/redrive/internal/queue/cloud, desc: handlers know no broker}
            - {pkg: github.com/redrive/redrive/internal/queue/webhook, desc: handlers know no HTTP}
        client:
          files: ["**/internal/cli/client/*.go"]
          list-mode: lax
          allow: [github.com/redrive/redrive/internal/terminal, github.com/redrive/redrive/internal/wire, github.com/redrive/redrive/internal/pacing]
          deny:
            - {pkg: github.com/redrive/redrive/internal, desc: the client commands know only the public API}
        drivers:
          files: ["**/internal/store/redis/*.go", "**/internal/store/sqlite/*.go", "!$test"]
          deny:
            - {pkg: github.com/redrive/redrive/internal/letter, desc: drivers hold bytes and no rules}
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
