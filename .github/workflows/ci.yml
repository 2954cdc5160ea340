name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "41 2 * * *"

permissions:
  contents: read

concurrency:
  group: ci-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    name: Build, lint and test
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      GOTOOLCHAIN: auto # the runner's Go fetches the version that go.mod names
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create --quiet --yes --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
      - name: Run .ci/run
        run: PATH="$PATH:$RUNNER_TEMP/mamba/bin" bash .ci/run

  macos:
    name: Test on macOS
    if: github.event_name != 'schedule'
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Install Go
        run: brew install go
      - name: Test the sandbox, and run the demo in it
        run: |
          go test ./internal/sys/sandbox ./internal/sys/gateway
          go run ./cmd/looptick demo

  nightly:
    name: Every test
    if: github.event_name == 'schedule' && vars.NIGHTLY == 'true' # A copy must ask for it, since it may cost its owner minutes.
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      GOTOOLCHAIN: auto # the runner's Go fetches the version that go.mod names
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          fetch-depth: 0 # The upgrade scenarios build the released version.
          persist-credentials: false
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create --quiet --yes --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
      - name: Run .ci/test-full
        run: PATH="$PATH:$RUNNER_TEMP/mamba/bin" bash .ci/test-full
      - name: Plant bugs for the simulation, and kill 200 ticks
        run: |
          go test ./internal/testing/simulation -run Planted -plant -timeout 20m
          PATH="$PATH:$RUNNER_TEMP/mamba/bin" bash .ci/test-full ./internal/cli -run Kills -kills 200
