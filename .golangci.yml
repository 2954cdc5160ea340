version: "2"

run:
  build-tags: [full]

linters:
  default: none
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errcheck
    - errorlint
    - gocritic
    - govet
    - ineffassign
    - misspell
    - nilerr
    - nolintlint
    - revive
    - staticcheck
    - unconvert
    - unparam
    - unused
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      rules:
        test-rig:
          list-mode: lax
          files: ["!$test", "!**/internal/testing/**"]
          deny:
            - pkg: github.com/looptick/looptick/internal/testing
              desc: the test rig is for tests only
        pure-loop:
          list-mode: lax
          files: ["**/internal/loop/**", "!$test"]
          deny: # each is a prefix: os covers os/exec, and net covers net/http
            - {pkg: os, desc: package loop does no I/O}
            - {pkg: net, desc: package loop does no I/O}
            - {pkg: math/rand, desc: package loop is deterministic}
            - {pkg: crypto/rand, desc: package loop is deterministic}
  exclusions:
    rules:
      # The Payload interface fixes this signature.
      - {linters: [unparam], path: internal/loop/, text: '\.apply - result 0'}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
