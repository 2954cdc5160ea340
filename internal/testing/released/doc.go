// Package released holds only tests. They keep what a released version stored,
// and see that it still means the same.
//
// In testdata, each format has a folder. The real program wrote its logs
// (NAME.jsonl, and NAME+N.jsonl for a run's children) and ledgers, and only the
// host's name and scratch paths were replaced. Add to them, and never rewrite one.
//
// Beside each log lie the state after every event, and the prompts. After a
// deliberate change, `go test ./internal/testing/released -update` rewrites those.
package released
