# This is split.yml with `id-token: write` for the jobs that call a model. GitHub refuses a called workflow that
# asks for more than its caller grants, even in a job that is skipped, so one file cannot serve both kinds of caller.
# Do not edit it: `go test ./internal/setup/scaffold -run SplitOIDC -update` writes it.
#
# One tick as four jobs, so that the agent's machine never has a write token and
# never gives the verdict. docs/running.md has a workflow that calls this one.
#
# Each job checks out looptick at this file's own commit. It reads that through
# toJSON(job) only because actionlint does not know job.workflow_sha.
# The secrets are those that the caller passes, so no job names an environment.
name: looptick split with OIDC

on:
  workflow_call:
    inputs: # as in action.yml, but for runs-on
      loop: {type: string}
      goal: {type: string}
      verify: {type: string}
      setup: {type: string}
      env: {type: string}
      agent: {type: string}
      agent-run: {type: string}
      reviewer: {type: string}
      attempts: {type: string}
      daily-cost: {type: string}
      workflow: {type: string}
      fail-on: {type: string}
      sandbox: {type: string}
      runs-on:
        description: The label of the runners. Each job needs a new Linux machine with Docker.
        type: string
        default: ubuntu-latest
    secrets:
      github-token:
        description: Replaces the workflow's own token in claim and settle.
      ANTHROPIC_API_KEY:
        description: For the agent in execute, and a judge in verify.
      CLAUDE_CODE_OAUTH_TOKEN:
        description: The same, for a subscription.
      OPENAI_API_KEY:
        description: The same, for Codex.
      GEMINI_API_KEY:
        description: The same, for Gemini CLI.
      COPILOT_PROVIDER_API_KEY:
        description: The same, for Copilot CLI with a model key.
      COPILOT_GITHUB_TOKEN:
        description: The same, for a Copilot subscription.
      variables:
        description: NAME=value lines, which are set in execute and verify.
    outputs:
      loop:
        value: ${{ jobs.settle.outputs.loop || jobs.claim.outputs.loop }}
      phase:
        value: ${{ jobs.settle.outputs.phase || jobs.claim.outputs.phase }}
      reason:
        value: ${{ jobs.settle.outputs.reason || jobs.claim.outputs.reason }}
      attempts:
        value: ${{ jobs.settle.outputs.attempts || jobs.claim.outputs.attempts }}
      cost:
        value: ${{ jobs.settle.outputs.cost || jobs.claim.outputs.cost }}
      commit:
        value: ${{ jobs.settle.outputs.commit || jobs.claim.outputs.commit }}
      code:
        value: ${{ jobs.settle.outputs.code || jobs.claim.outputs.code }}

permissions: {}

jobs:
  claim:
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: write # the state branch and the verified commit
      pull-requests: write # the comment and the pull request
      issues: write # the comment and the escalation issue
      statuses: write # the commit status
      actions: write # the next tick, and `ci` checks
    outputs:
      ticket: ${{ steps.stage.outputs.ticket }}
      work: ${{ steps.stage.outputs.work }}
      loop: ${{ steps.stage.outputs.loop }}
      phase: ${{ steps.stage.outputs.phase }}
      reason: ${{ steps.stage.outputs.reason }}
      attempts: ${{ steps.stage.outputs.attempts }}
      cost: ${{ steps.stage.outputs.cost }}
      commit: ${{ steps.stage.outputs.commit }}
      code: ${{ steps.stage.outputs.code }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          path: looptick
          persist-credentials: false
      - id: stage
        uses: ./looptick
        with:
          stage: claim
          github-token: ${{ secrets.github-token || github.token }} # zizmor: ignore[secrets-outside-env]
          loop: ${{ inputs.loop }}
          goal: ${{ inputs.goal }}
          verify: ${{ inputs.verify }}
          setup: ${{ inputs.setup }}
          env: ${{ inputs.env }}
          agent: ${{ inputs.agent }}
          agent-run: ${{ inputs.agent-run }}
          reviewer: ${{ inputs.reviewer }}
          attempts: ${{ inputs.attempts }}
          daily-cost: ${{ inputs.daily-cost }}
          workflow: ${{ inputs.workflow }}
          fail-on: ${{ inputs.fail-on }}
          sandbox: ${{ inputs.sandbox }}

  execute:
    needs: claim
    if: ${{ !cancelled() && needs.claim.outputs.work == 'attempt' || !cancelled() && needs.claim.outputs.work == 'consult' }}
    runs-on: ${{ inputs.runs-on }}
    cache-mode: read # so that the agent's machine leaves nothing for a later verdict
    permissions:
      contents: read
      id-token: write # signing in to the model's provider
    outputs:
      digest: ${{ steps.stage.outputs.digest }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          path: looptick
          persist-credentials: false
      - id: stage
        uses: ./looptick
        with:
          stage: execute
          sandbox: ${{ inputs.sandbox }}
        env:
          LOOPTICK_TICKET: ${{ needs.claim.outputs.ticket }}
          LOOPTICK_VARIABLES: ${{ secrets.variables }} # zizmor: ignore[secrets-outside-env]
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }} # zizmor: ignore[secrets-outside-env]
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          COPILOT_PROVIDER_API_KEY: ${{ secrets.COPILOT_PROVIDER_API_KEY }} # zizmor: ignore[secrets-outside-env]
          COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }} # zizmor: ignore[secrets-outside-env]
      - if: ${{ !cancelled() && steps.stage.outputs.digest != '' }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: looptick-${{ steps.stage.outputs.digest }}
          path: execute.json
          overwrite: true
          retention-days: 1

  verify:
    needs: [claim, execute]
    if: ${{ !cancelled() && needs.claim.outputs.work == 'verify' || !cancelled() && needs.claim.outputs.work == 'attempt' && needs.execute.outputs.digest != '' }}
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: read
      id-token: write # signing in to the model's provider
    outputs:
      digest: ${{ steps.stage.outputs.digest }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          path: looptick
          persist-credentials: false
      - if: needs.execute.outputs.digest != ''
        continue-on-error: true # looptick reports what is missing
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: looptick-${{ needs.execute.outputs.digest }}
          path: from-execute
      - id: stage
        uses: ./looptick
        with:
          stage: verify
          sandbox: ${{ inputs.sandbox }}
          loop: ${{ inputs.loop }} # These four are for `/loop check`, which has no log to read them from.
          verify: ${{ inputs.verify }}
          setup: ${{ inputs.setup }}
          env: ${{ inputs.env }}
        env:
          LOOPTICK_TICKET: ${{ needs.claim.outputs.ticket }}
          LOOPTICK_EXECUTE_DIGEST: ${{ needs.execute.outputs.digest }}
          LOOPTICK_VARIABLES: ${{ secrets.variables }} # zizmor: ignore[secrets-outside-env]
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }} # zizmor: ignore[secrets-outside-env]
          CLAUDE_CODE_OAUTH_TOKEN: ${{ secrets.CLAUDE_CODE_OAUTH_TOKEN }} # zizmor: ignore[secrets-outside-env]
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }} # zizmor: ignore[secrets-outside-env]
          COPILOT_PROVIDER_API_KEY: ${{ secrets.COPILOT_PROVIDER_API_KEY }} # zizmor: ignore[secrets-outside-env]
          COPILOT_GITHUB_TOKEN: ${{ secrets.COPILOT_GITHUB_TOKEN }} # zizmor: ignore[secrets-outside-env]
      - if: ${{ !cancelled() && steps.stage.outputs.digest != '' }}
        uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: looptick-${{ steps.stage.outputs.digest }}
          path: verify.json
          overwrite: true
          retention-days: 1

  settle:
    needs: [claim, execute, verify]
    if: ${{ !cancelled() && needs.claim.outputs.ticket != '' }}
    runs-on: ${{ inputs.runs-on }}
    permissions:
      contents: write # the state branch and the verified commit
      pull-requests: write # the comment and the pull request
      issues: write # the comment and the escalation issue
      statuses: write # the commit status
      actions: write # the next tick, and `ci` checks
    outputs:
      loop: ${{ steps.stage.outputs.loop }}
      phase: ${{ steps.stage.outputs.phase }}
      reason: ${{ steps.stage.outputs.reason }}
      attempts: ${{ steps.stage.outputs.attempts }}
      cost: ${{ steps.stage.outputs.cost }}
      commit: ${{ steps.stage.outputs.commit }}
      code: ${{ steps.stage.outputs.code }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ fromJSON(toJSON(job)).workflow_repository }}
          ref: ${{ fromJSON(toJSON(job)).workflow_sha }}
          path: looptick
          persist-credentials: false
      - if: needs.execute.outputs.digest != ''
        continue-on-error: true # looptick reports what is missing
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: looptick-${{ needs.execute.outputs.digest }}
          path: from-execute
      - if: needs.verify.outputs.digest != ''
        continue-on-error: true # looptick reports what is missing
        uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: looptick-${{ needs.verify.outputs.digest }}
          path: from-verify
      - id: stage
        uses: ./looptick
        with:
          stage: settle
          github-token: ${{ secrets.github-token || github.token }} # zizmor: ignore[secrets-outside-env]
          daily-cost: ${{ inputs.daily-cost }}
          workflow: ${{ inputs.workflow }}
          fail-on: ${{ inputs.fail-on }}
        env:
          LOOPTICK_TICKET: ${{ needs.claim.outputs.ticket }}
          LOOPTICK_EXECUTE_DIGEST: ${{ needs.execute.outputs.digest }}
          LOOPTICK_VERIFY_DIGEST: ${{ needs.verify.outputs.digest }}
