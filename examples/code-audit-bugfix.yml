# Every week, find one real bug and fix it, with a test that shows it.
# A run that finds none ends quietly.
goal: Audit the code for a bug that a user could meet. Fix the worst that you find. If you find none, change nothing.
criteria:
  - The bug is real.
  - A new test fails without the fix and passes with it.
  - Nothing unrelated changes.
setup: go mod download
agent: claude
verify:
  - go test ./...
when-green: work # the checks pass from the start, so the reviewer decides
limits: {attempts: 3, cost: 15, then: stop}
on: {schedule: "43 4 * * 1", timezone: UTC}
