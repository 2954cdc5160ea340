package workflow

import "testing"

func TestTakesDispatch(t *testing.T) {
	for file, want := range map[string]bool{
		"on: {workflow_dispatch: {inputs: {loop: {type: string}}}}":              true,
		"\uFEFFon:\r\n  workflow_dispatch:\r\n    inputs:\r\n      loop: {}\r\n": true,
		"on:\n  push:\n  workflow_dispatch:\n    inputs:\n      loop:\n":         true,
		`"on": {workflow_dispatch: {inputs: {loop: {}}}}`:                        true,
		"on: {workflow_dispatch: {inputs: {other: {}}}}":                         false,
		"on:\n  workflow_dispatch:\n":                                            false,
		"on: [push, workflow_dispatch]":                                          false,
		"on: issue_comment":                                                      false,
	} {
		if got := TakesDispatch([]byte(file)); got != want {
			t.Errorf("TakesDispatch(%q) = %t", file, got)
		}
	}
}

func TestStartable(t *testing.T) {
	for file, want := range map[string]bool{
		"on: workflow_dispatch":                                                       true,
		"\uFEFFon: [push, workflow_dispatch]":                                         true,
		"on:\n  push:\n  workflow_dispatch:\njobs: {}\n":                              true,
		"on:\r\n  workflow_dispatch:\r\n  push:\r\n":                                  true,
		"on:\n- push\n- workflow_dispatch # by hand\n":                                true,
		`"on": {workflow_dispatch: {inputs: {a: {}}}}`:                                true,
		"x: &t [workflow_dispatch]\non: *t\n":                                         true,
		"on:\n  push: &b {branches: [a]}\n  pull_request: *b\n  workflow_dispatch:\n": true,
		"on: [unclosed":            true,
		"on: push":                 false,
		"on: [push, pull_request]": false,
		"on:\n  push:\n  # workflow_dispatch:\njobs: {}\n": false,
	} {
		if got := Startable([]byte(file)); got != want {
			t.Errorf("Startable(%q) = %v", file, got)
		}
	}
}
