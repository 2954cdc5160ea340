package setup

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/looptick/looptick/internal/sys/ghapi"
)

func saved(t *testing.T, c credentials) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a.env")
	file, err := reserve(path)
	must(t, err)
	must(t, file.save(Options{ServerURL: ghapi.PublicServer, APIURL: ghapi.PublicAPI}, c))
	return path
}

func TestOnlyTheKeyIsQuoted(t *testing.T) {
	got, err := os.ReadFile(saved(t, credentials{ID: 7, Key: "--A B--\r\nc+/=\n", Secret: "0f9e"}))
	if want := "LOOPTICK_APP_ID=7\nLOOPTICK_PRIVATE_KEY='--A B--\\nc+/=\\n'\nLOOPTICK_WEBHOOK_SECRET=0f9e\n"; err != nil || string(got) != want {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAShellReadsAnySecretAsText(t *testing.T) {
	const secret = "it's $(echo run) `echo run` ~ \\ \"\n#"
	if got := sourced(t, saved(t, credentials{ID: 7, Key: "k", Secret: secret}), "LOOPTICK_WEBHOOK_SECRET"); got != secret {
		t.Errorf("got %q", got)
	}
}

// sourced is a variable's value after a shell has read the file.
func sourced(t *testing.T, path, name string) string {
	t.Helper()
	cmd := exec.Command("sh", "-ec", `set -a; . "$0"; printf %s "$`+name+`"`, path)
	cmd.Env = []string{}
	value, err := cmd.Output()
	must(t, err)
	return string(value)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
