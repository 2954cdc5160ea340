# Tries on real GitHub what the tests can only try on a stand-in. It needs no key, and
# writes only to scratch refs, which it removes. docs/testing.md describes it.
name: Trial

on: workflow_dispatch

permissions: {}

jobs:
  trial:
    name: Try looptick on GitHub
    # The trial dispatches this workflow on a scratch branch, only to see that a run appears.
    if: ${{ !startsWith(github.ref_name, 'looptick-trial/') }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # the scratch refs
      actions: write # the dispatch, and removing the cache entry
    env:
      GOTOOLCHAIN: auto # the runner's Go fetches the version that go.mod names
      CGO_ENABLED: "0"
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          path: looptick
          persist-credentials: false
      - name: Try
        uses: ./looptick/internal/testing/trial
      - name: Clean up after a trial that was cut off
        if: ${{ failure() || cancelled() }}
        uses: ./looptick/internal/testing/trial
        with:
          clean: "true"
