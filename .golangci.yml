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
        # A group imports only itself and the groups below it, as in docs/architecture.md.
        github:
          list-mode: lax
          files: ["**/internal/github/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow:
            - &github github.com/looptick/looptick/internal/github
            - &advise github.com/looptick/looptick/internal/advise
            - &setup github.com/looptick/looptick/internal/setup
            - &engine github.com/looptick/looptick/internal/engine
            - &verify github.com/looptick/looptick/internal/verify
            - &agent github.com/looptick/looptick/internal/agent
            - &workspace github.com/looptick/looptick/internal/workspace
            - &view github.com/looptick/looptick/internal/view
            - &core github.com/looptick/looptick/internal/core
            - &sys github.com/looptick/looptick/internal/sys
        advise:
          list-mode: lax
          files: ["**/internal/advise/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*advise, *setup, *engine, *verify, *agent, *workspace, *view, *core, *sys]
        setup:
          list-mode: lax
          files: ["**/internal/setup/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*setup, *engine, *verify, *agent, *workspace, *view, *core, *sys]
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*engine, *verify, *agent, *workspace, *view, *core, *sys]
        verify:
          list-mode: lax
          files: ["**/internal/verify/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*verify, *agent, *workspace, *view, *core, *sys]
        agent:
          list-mode: lax
          files: ["**/internal/agent/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*agent, *workspace, *view, *core, *sys]
        workspace:
          list-mode: lax
          files: ["**/internal/workspace/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*workspace, *view, *core, *sys]
        view:
          list-mode: lax
          files: ["**/internal/view/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*view, *core, github.com/looptick/looptick/internal/sys/lazyregexp, github.com/looptick/looptick/internal/sys/output, github.com/looptick/looptick/internal/sys/markdown]
        core:
          list-mode: lax
          files: ["**/internal/core/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*core, github.com/looptick/looptick/internal/sys/lazyregexp, github.com/looptick/looptick/internal/sys/output]
        sys:
          list-mode: lax
          files: ["**/internal/sys/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*sys]
        no-runs:
          list-mode: lax
          files: ["**/internal/verify/**", "**/internal/workspace/**", "**/internal/agent/*.go", "!$test"]
          deny:
            - {pkg: github.com/looptick/looptick/internal/core/loop, desc: the verifier knows no run}
            - {pkg: github.com/looptick/looptick/internal/view, desc: the verifier knows no run}
            - {pkg: github.com/looptick/looptick/internal/agent/prompt, desc: the verifier knows no run}
        pure-core:
          list-mode: lax
          files: ["**/internal/core/**", "!$test"]
          deny: # each is a prefix: os covers os/exec, and net covers net/http
            - {pkg: os, desc: core does no I/O}
            - {pkg: syscall, desc: core does no I/O}
            - {pkg: net, desc: core does no I/O}
            - {pkg: math/rand, desc: core is deterministic}
            - {pkg: crypto/rand, desc: core is deterministic}
          allow: [net/url, net/netip]
  exclusions:
    rules:
      # The Payload interface fixes this signature.
      - {linters: [unparam], path: internal/core/loop/, text: '\.apply - result 0'}

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
