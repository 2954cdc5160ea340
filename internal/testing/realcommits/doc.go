// Package realcommits holds only tests. They replay bug fixes from any local
// clones through the real program, and expect exactly the upstream tree.
//
//	go test ./internal/testing/realcommits -run RealCommits -v -timeout 0 -projects FILE
//
// TestHistory gives each clone's last commits, apart from merges, to `looptick check`.
// Both tests print the grades and each doubt; a replay adds the number of probe runs.
//
//	go test ./internal/testing/realcommits -run TestHistory -v -timeout 0 -projects FILE
//
// The file is JSON, and a relative clone lies beside it:
//
//	{"projects": [{
//		"name": "calc", "clone": "calc", "env": {"TZ": "UTC"}, "readable": ["/srv/packages"],
//		"setup": ["npm ci"], "test": "npm test", "tests": ["test/**"],
//		"commits": ["1a2b3c4"], "last": 50
//	}]}
//
// The globs under tests are git's. A clone's submodules must be initialised, and
// hold the commits that are needed. The commands also run without a sandbox, so
// read a project before you name it.
package realcommits
