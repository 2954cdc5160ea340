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
  phase:
    description: executing, verifying, escalated, done, stopped or cancelled.
  reason:
    description: Why the run came to rest, such as verified or stall.
  attempts:
    description: The number of attempts so far.
  cost:
    description: The dollars counted against the limit. Empty when the cost is unknown.
  commit:
    description: The verified commit, once the run is done.
  code:
    description: The tick's exit code. 0 continue, 1 escalated, 2 ended, 3 error.
  grade:
    description: After a check that passes, proven, unproven or doubtful.
  ticket:
    description: For split.yml. The lease that the claim stage took.
  work:
    description: For split.yml. What that lease is for, attempt or verify.
  digest:
    description: For split.yml. The SHA-256 of the file that the execute or verify stage hands over.

runs:
  using: node24
  main: main.js
