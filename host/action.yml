name: looptick on the runner
description: looptick without a container, for checks that need the job's own toolchains or services.
branding: {icon: repeat, color: green}

inputs:
  github-token:
    description: The token for the API and for pushes. Agents and checks never get it.
    default: ${{ github.token }}
  command:
    description: With check, the step only checks the pull request, and shows why its checks pass. It then needs no agent or key.
  loop:
    description: The loop to run, by the name of its file in .github/loops. The other inputs replace its keys.
  goal:
    description: What the agent is to achieve. A goal typed after /loop replaces it.
  verify:
    description: The command that must pass. Of several lines, each must.
  setup:
    description: A command that prepares the checkout, such as npm ci.
  env:
    description: The names of variables to pass on to setup, checks and agent.
  agent:
    description: The agent's name, out of claude, codex, opencode, gemini and copilot. It is installed if it is missing.
  agent-run:
    description: A command to use as the agent.
  reviewer:
    description: The name of the agent that reviews a result, or false. The default is a fresh call of `agent`.
  attempts:
    description: The most attempts in a run. The default is 3.
  daily-cost:
    description: The most dollars that all of the repository's loops may spend in a day (UTC). Runs then wait for the next.
  workflow:
    description: The workflow file to dispatch for the next tick. The default is the one that is running.
  fail-on:
    description: Phases that fail the step, out of escalated, stopped and cancelled; and doubtful, for a check. An error always does.
    default: error
  sandbox:
    description: With false, the agent and the checks can reach all that the job can. It is for a runner on which the sandbox does not hold.
  stage:
    description: For split.yml. The one stage to do, out of claim, execute, verify and settle.

outputs:
  loop:
    description: The loop's id, such as pr-12.
    value: ${{ steps.looptick.outputs.loop }}
  phase:
    description: executing, verifying, escalated, done, stopped or cancelled.
    value: ${{ steps.looptick.outputs.phase }}
  reason:
    description: Why the run came to rest, such as verified or stall.
    value: ${{ steps.looptick.outputs.reason }}
  attempts:
    description: The number of attempts so far.
    value: ${{ steps.looptick.outputs.attempts }}
  cost:
    description: The dollars counted against the limit. Empty when the cost is unknown.
    value: ${{ steps.looptick.outputs.cost }}
  commit:
    description: The verified commit, once the run is done.
    value: ${{ steps.looptick.outputs.commit }}
  code:
    description: The tick's exit code. 0 continue, 1 escalated, 2 ended, 3 error.
    value: ${{ steps.looptick.outputs.code }}
  grade:
    description: After a check that passes, proven, unproven or doubtful.
    value: ${{ steps.looptick.outputs.grade }}
  ticket:
    description: For split.yml. The lease that the claim stage took.
    value: ${{ steps.looptick.outputs.ticket }}
  work:
    description: For split.yml. What that lease is for, attempt or verify.
    value: ${{ steps.looptick.outputs.work }}
  digest:
    description: For split.yml. The SHA-256 of the file that the execute or verify stage hands over.
    value: ${{ steps.looptick.outputs.digest }}

runs:
  using: composite
  steps:
    - id: build
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/build.sh"
    - id: looptick
      shell: bash
      # With exec, signals reach looptick, and no shell stays behind with the token in its environment.
      run: exec bash "$GITHUB_ACTION_PATH/run.sh"
      env:
        LOOPTICK_PROGRAM: ${{ steps.build.outputs.program }}
        INPUT_GITHUB-TOKEN: ${{ inputs.github-token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_LOOP: ${{ inputs.loop }}
        INPUT_GOAL: ${{ inputs.goal }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_SETUP: ${{ inputs.setup }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_AGENT-RUN: ${{ inputs.agent-run }}
        INPUT_REVIEWER: ${{ inputs.reviewer }}
        INPUT_ATTEMPTS: ${{ inputs.attempts }}
        INPUT_DAILY-COST: ${{ inputs.daily-cost }}
        INPUT_WORKFLOW: ${{ inputs.workflow }}
        INPUT_FAIL-ON: ${{ inputs.fail-on }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_STAGE: ${{ inputs.stage }}
