# Every night, update the dependencies and repair what that breaks.
# A run that finds no update ends quietly.
goal: >-
  Update the dependencies to their newest releases within the same major version, and adapt the
  code where it breaks. If all are up to date, change nothing.
criteria:
  - The package manager writes the lock file.
  - No direct dependency is added or downgraded.
setup: go mod download
agent: claude
verify:
  - go test ./...
  - name: review
    judge: Does the change only update dependencies, and adapt the code to them?
    agent: {use: claude, model: opus}
when-green: work # the checks pass from the start, so the judge decides
limits: {attempts: 3, cost: 5, attempt-cost: 2}
escalate: {labels: [dependencies]}
on: {schedule: "17 3 * * *"}
