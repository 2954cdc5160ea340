# Fix the code until the checks pass.
# If they already do, a run costs nothing. A goal typed after /loop, or an issue, replaces this one.
goal: Make the checks pass. Fix the cause of each failure, with the smallest change that does so.
setup: go mod download
agent: claude
verify:
  - go test ./...
limits: {attempts: 3, cost: 10}

# To start by itself when CI fails on the default branch, and keep its pull request mergeable:
# on: {ci-failure: {}}
# keep: true
