# Every night, update the dependencies and repair what that breaks.
# A run that finds no update ends quietly.
goal: >-
  Update the dependencies to their newest releases within the same major version, and adapt the
  code where it breaks. If all are up to date, change nothing.
criteria:
  - The package manager writes the lock file.
  - No direct dependency is added or downgraded.
  - The code changes only as far as the updates need.
setup: go mod download
agent: claude
verify:
  - go test ./...
when-green: work # the checks pass from the start, so the reviewer decides
limits: {attempts: 3, cost: 5, attempt-cost: 2}
escalate: {labels: [dependencies]}
on: {schedule: "17 3 * * *"}
