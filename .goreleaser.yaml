version: 2
project_name: looptick

builds:
  - main: ./cmd/looptick
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -X github.com/looptick/looptick/internal/cli.release={{ .Tag }}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    mod_timestamp: "{{ .CommitTimestamp }}"

# host/build.sh knows these two names.
archives:
  - name_template: "looptick_{{ .Os }}_{{ .Arch }}"
    files: [README.md, CHANGELOG.md, docs/*, examples/README.md, examples/*.yml]
checksum:
  name_template: checksums.txt

changelog:
  disable: true
