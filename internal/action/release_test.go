package action_test

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAReleasedCopyCompilesNothing(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("the host action fetches its archive with curl, which is not installed")
	}
	dir := t.TempDir()
	files := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer files.Close()
	source, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	image := "registry.test/acme/looptick@sha256:" + strings.Repeat("0", 64)
	run := func(script string) string {
		cmd := exec.Command("bash", "-ec", script)
		cmd.Dir, cmd.Env = dir, []string{
			"PATH=/usr/bin:/bin", "RUNNER_TEMP=" + dir, "source=" + source, "image=" + image, "url=" + files.URL,
			"archive=looptick_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz",
		}
		out, _ := cmd.CombinedOutput()
		return string(out)
	}
	for _, step := range [][2]string{
		{`cp -R "$source"/{.ci,host,action.yml} .; bash .ci/pin "$image" "$url"; tail -n 1 action.yml`, "image: docker://" + image},
		{`bash host/build.sh "$PWD/fetched" false`, "so looptick is built from source"},
		{`echo 'echo prebuilt' >looptick; chmod +x looptick; tar -czf "$archive" looptick; shasum -a 256 "$archive" >checksums.txt || sha256sum "$archive" >checksums.txt
		  bash host/build.sh "$PWD/fetched" false; ./fetched`, "prebuilt"},
		{`echo more >>"$archive"; bash host/build.sh "$PWD/fetched" false`, "does not match the release's checksums.txt"},
	} {
		if out := run(step[0]); !strings.Contains(out, step[1]) {
			t.Fatalf("%s\nprinted %q, want %q", step[0], out, step[1])
		}
	}
}
