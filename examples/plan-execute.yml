# Plan a task, then carry the plan out.
# Label an issue `loop`, or comment `/loop plan-execute GOAL`.
goal: Carry out the task that you are given. If there is none, finish the open steps in PLAN.md.
criteria:
  - Before any code, write the steps in PLAN.md as a checklist. Tick each one when it is done.
  - New behaviour has tests.
setup: go mod download
agent: claude
verify:
  - {file: PLAN.md}
  - go test ./...
  - name: review
    judge: Does PLAN.md cover the whole goal, and does the change carry out every step of it?
    agent: {use: claude, model: opus}
limits: {attempts: 6, cost: 25}
on: {issues: {labels: [loop]}}
