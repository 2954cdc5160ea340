package spec

import (
	"cmp"
	"time"
)

// A Check is one entry under verify.
type Check struct {
	Name     string   `json:"name"`
	Run      string   `json:"run,omitempty"`
	Dir      string   `json:"dir,omitempty"`
	Timeout  Duration `json:"timeout"`
	PassExit []int    `json:"pass-exit,omitempty"`
}

const (
	defaultTimeout = Duration(10 * time.Minute)
	nameWidth      = 80
)

func (c Check) resolved() Check {
	c.Timeout = cmp.Or(c.Timeout, defaultTimeout)
	if len(c.PassExit) == 0 {
		c.PassExit = []int{0}
	}
	return c
}

func (c Check) defaultName() string { return Headline(c.Run, nameWidth) }

func (d *decoder) checks(n *node) []Check {
	var checks []Check
	names := map[string]bool{}
	for _, item := range n.list() {
		c := d.check(item)
		if c.Name != "" && names[c.Name] {
			d.fail(item, "two checks are named %q; give each its own name", c.Name)
		}
		names[c.Name] = true
		checks = append(checks, c)
	}
	if len(checks) == 0 {
		d.fail(n, "verify is empty; give at least one check, such as `verify: go test ./...`")
	}
	return checks
}

func (d *decoder) check(n *node) Check {
	if n.kind != mapping {
		return Check{Run: d.text(n)}
	}
	var c Check
	known := d.object(n, "a check", []key{
		{"run", func(n *node) { c.Run = d.text(n) }},
		{"name", func(n *node) { c.Name = Headline(d.text(n), nameWidth) }},
		{"dir", func(n *node) { c.Dir = d.path(n) }},
		{"timeout", func(n *node) { c.Timeout = d.duration(n) }},
		{"pass-exit", func(n *node) { c.PassExit = d.exitCodes(n) }},
	})
	if known && !n.has("run") {
		d.fail(n, "this check has nothing to run; add `run: COMMAND`")
	}
	return c
}

func (d *decoder) exitCodes(n *node) []int {
	codes := each(n, func(n *node) int { return d.integer(n, 0, 255) })
	if len(codes) == 0 {
		d.fail(n, "pass-exit is empty, so the check could never pass; list an exit code or remove the key")
	}
	return codes
}
