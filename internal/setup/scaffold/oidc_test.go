package scaffold

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var updateOIDC = flag.Bool("update", false, "rewrite split-oidc.yml from split.yml")

func TestSplitOIDCFollowsSplit(t *testing.T) {
	const (
		header = "# This is split.yml with `id-token: write` for the jobs that call a model. GitHub refuses a called workflow that\n" +
			"# asks for more than its caller grants, even in a job that is skipped, so one file cannot serve both kinds of caller.\n" +
			"# Do not edit it: `go test ./internal/setup/scaffold -run SplitOIDC -update` writes it.\n#\n"
		reads = "    permissions:\n      contents: read\n"
	)
	split, err := os.ReadFile("../../.." + splitPath)
	if n := strings.Count(string(split), reads); n != 2 {
		t.Fatalf("%d jobs of split.yml only read, and execute and verify should (%v)", n, err)
	}
	want := header + strings.NewReplacer(reads, reads+"      id-token: write # signing in to the model's provider\n",
		"name: looptick split\n", "name: looptick split with OIDC\n").Replace(string(split))
	if *updateOIDC {
		err = os.WriteFile("../../.."+splitOIDCPath, []byte(want), 0o644)
	}
	if got, _ := os.ReadFile("../../.." + splitOIDCPath); string(got) != want {
		t.Errorf("split-oidc.yml is out of date; run this test with -update (%v)", err)
	}
}
