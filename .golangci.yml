version: "2"
linters:
  default: standard
  enable:
  - bodyclose
  - copyloopvar
  - errorlint
  - gocognit
  - gocritic
  - intrange
  - misspell
  - modernize
  - nilerr
  - nolintlint
  - revive
  - unconvert
  - unparam
  - usetesting
  settings:
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/kubestow/kubestow]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
