# Keep Dependabot's and Renovate's pull requests mergeable, by adapting the code to each update.
# An update that passes CI costs nothing. Once a branch has a commit of ours, its bot stops rebasing it,
# so looptick merges the base in instead.
goal: Adapt the code to this pull request's update of a dependency.
criteria:
  - The update stays. No dependency is downgraded, pinned or replaced.
  - The package manager writes the lock file.
setup: go mod download
agent: claude
verify:
  - go test ./...
limits: {attempts: 6, cost: 10, attempt-cost: 2} # for a pull request's whole life
on:
  pull-requests: {authors: ["dependabot[bot]", "renovate[bot]"]}
