package mcp_test

import (
	"os"
	"testing"
)

func TestAFolderOfFormat1CarriesOn(t *testing.T) {
	d := parallel(t)
	d.must(os.CopyFS(d.storage, os.DirFS("../cli/testdata/stored/1/mcp")))
	const id = "20261226-095907-rl7boxw7"
	h := d.serve(nil)
	h.on(id, "replay").has(`"total_count":9`, `"truncated":false`)
	h.on(id, "recover").has(`"recovered":true`, `"iter_count":2`)
	h.observe(id, "").has(`"verifier_passed":true`, `"iter_count":3`)
}
