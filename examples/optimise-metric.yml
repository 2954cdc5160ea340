# Improve a number, and keep only the attempts that clearly do.
# With no target, a run goes on to a limit or a stall, and delivers its best.
goal: Make the benchmark faster without changing what the program produces.
setup: go mod download
agent: claude
verify:
  - go test ./...
  - name: benchmark
    run: sh bench.sh # EDIT: a command whose last line is the number
    metric: {goal: min, min-gain: 2%, samples: 3}
protect: [bench.sh]
limits: {attempts: 8, stall: 2, cost: 25}
