name: looptick's trial
description: Runs the Go program in this folder. It is a Node action because a run step cannot reach the Actions cache.

inputs:
  github-token:
    description: The workflow's own token, whose limits are among the things tried.
    default: ${{ github.token }}
  clean:
    description: With true, it only removes what the trial has left.

runs:
  using: node24
  main: run.js
