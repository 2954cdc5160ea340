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
        # The direction of imports, as in docs/architecture.md: each layer names those that it may use.
        layer-errands:
          list-mode: lax
          files: ["**/internal/intake/**", "**/internal/coordinate/**", "**/internal/doctor/**", "**/internal/install/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow:
            - &intake github.com/looptick/looptick/internal/intake
            - &coordinate github.com/looptick/looptick/internal/coordinate
            - &doctor github.com/looptick/looptick/internal/doctor
            - &install github.com/looptick/looptick/internal/install
            - &mirror github.com/looptick/looptick/internal/mirror
            - &tick github.com/looptick/looptick/internal/tick
            - &control github.com/looptick/looptick/internal/control
            - &advise github.com/looptick/looptick/internal/advise
            - &scaffold github.com/looptick/looptick/internal/scaffold
            - &check github.com/looptick/looptick/internal/check
            - &guard github.com/looptick/looptick/internal/guard
            - &agent github.com/looptick/looptick/internal/agent
            - &view github.com/looptick/looptick/internal/view
            - &store github.com/looptick/looptick/internal/store
            - &loop github.com/looptick/looptick/internal/loop
            - &spec github.com/looptick/looptick/internal/spec
            - &roster github.com/looptick/looptick/internal/roster
            - &harness github.com/looptick/looptick/internal/harness
            - &git github.com/looptick/looptick/internal/git
            - &github github.com/looptick/looptick/internal/github
            - &sandbox github.com/looptick/looptick/internal/sandbox
            - &output github.com/looptick/looptick/internal/output
            - &secret github.com/looptick/looptick/internal/secret
            - &lazy github.com/looptick/looptick/internal/lazy
        layer-mirror:
          list-mode: lax
          files: ["**/internal/mirror/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*mirror, *tick, *control, *advise, *scaffold, *check, *guard, *agent, *view, *store, *loop, *spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-tick:
          list-mode: lax
          files: ["**/internal/tick/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*tick, *control, *advise, *scaffold, *check, *guard, *agent, *view, *store, *loop, *spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-control:
          list-mode: lax
          files: ["**/internal/control/**", "**/internal/advise/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*control, *advise, *scaffold, *check, *guard, *agent, *view, *store, *loop, *spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-scaffold:
          list-mode: lax
          files: ["**/internal/scaffold/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*scaffold, *check, *guard, *agent, *view, *store, *loop, *spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-checks:
          list-mode: lax
          files: ["**/internal/check/**", "**/internal/guard/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*check, *guard, *agent, *view, *store, *loop, *spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-agent:
          list-mode: lax
          files: ["**/internal/agent/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*agent, *view, *store, *loop, *spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-view:
          list-mode: lax
          files: ["**/internal/view/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*view, *store, *loop, *spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-store:
          list-mode: lax
          files: ["**/internal/store/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*store, *loop, *spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-loop:
          list-mode: lax
          files: ["**/internal/loop/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*loop, *spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-spec:
          list-mode: lax
          files: ["**/internal/spec/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*spec, *roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-readers:
          list-mode: lax
          files: ["**/internal/roster/**", "**/internal/harness/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*roster, *harness, *git, *github, *sandbox, *output, *secret, *lazy]
        layer-base:
          list-mode: lax
          files: ["**/internal/git/**", "**/internal/github/**", "**/internal/sandbox/**", "**/internal/output/**", "**/internal/secret/**", "**/internal/lazy/**", "!$test"]
          deny: [{pkg: github.com/looptick/looptick/internal/, desc: imports point down}]
          allow: [*git, *github, *sandbox, *output, *secret, *lazy]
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
