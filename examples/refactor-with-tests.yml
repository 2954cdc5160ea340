# Restructure code, with the tests as a safety net.
# Say what to restructure with `/loop refactor-with-tests GOAL`.
goal: Simplify the function that is hardest to read.
criteria:
  - The code is easier to follow than before.
  - Behaviour and the public API stay as they are.
  - Where no test covers the code that you change, add one first.
setup: go mod download
agent: claude
verify:
  - go test ./...
when-green: work # the checks pass from the start, so the reviewer decides
limits: {attempts: 4, cost: 15}
