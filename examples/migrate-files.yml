# Make one change in each of many files, and deliver them ten at a time.
# Try a few first with `looptick run migrate-files --sample 3`.
goal: In {item}, write `any` in place of `interface{}`. Change nothing else.
each: {files: "**/*.go", cost: 50} # EDIT: the files to change
only: ["{item}"]
setup: go mod download
# A script will do for a change like this one: {run: 'gofmt -w -r "interface{} -> any" "$LOOPTICK_ITEM"'}
agent: claude
verify:
  - go test ./...
  - name: migrated
    run: test "$(gofmt -r 'interface{} -> any' "$LOOPTICK_ITEM")" = "$(gofmt "$LOOPTICK_ITEM")" # EDIT: what fails until one file is done
limits: {attempts: 2, cost: 2, attempt-cost: 1}
