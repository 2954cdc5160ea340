package cli_test

import (
	"bufio"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/forge"
)

// startSetup runs `looptick serve setup` until it has printed its page's address.
func startSetup(t *testing.T, f *forge.Forge, stdout io.Writer) (cmd *exec.Cmd, page string, stderr io.Reader) {
	t.Helper()
	cmd = exec.CommandContext(t.Context(), "looptick", "serve", "setup", "--url", "http://127.0.0.1:1", "--org", "acme")
	cmd.Dir, cmd.Stdout = t.TempDir(), stdout
	cmd.Env = []string{"GITHUB_SERVER_URL=" + f.ServerURL, "GITHUB_API_URL=" + f.APIURL}
	pipe, err := cmd.StderrPipe()
	must(t, err)
	must(t, cmd.Start())
	lines := bufio.NewReader(pipe)
	for !strings.HasPrefix(page, "http://") {
		line, err := lines.ReadString('\n')
		if err != nil {
			t.Fatalf("no address after %q: %v", page, err)
		}
		page = strings.TrimSpace(line)
	}
	return cmd, page, lines
}

func TestSetupPrintsTheNextStepsAndNoSecret(t *testing.T) {
	f := forge.New(t)
	var stdout strings.Builder
	cmd, page, stderr := startSetup(t, f, &stdout)
	read := func(resp *http.Response, err error) string {
		must(t, err)
		defer func() { _ = resp.Body.Close() }()
		text, err := io.ReadAll(resp.Body)
		must(t, err)
		return string(text)
	}
	form := regexp.MustCompile(`(?s)action="(.*?)".*name="manifest" value="(.*?)"`).FindStringSubmatch(read(http.Get(page))) //nolint:bodyclose // read does
	if form == nil {
		t.Fatal("the page has no form")
	}
	read(http.PostForm(html.UnescapeString(form[1]), url.Values{"manifest": {html.UnescapeString(form[2])}, "name": {"loops"}})) //nolint:bodyclose // read does
	rest, err := io.ReadAll(stderr)
	must(t, err)
	must(t, cmd.Wait())

	for _, want := range []string{". ./looptick.env; exec looptick serve", f.ServerURL + "/apps/loops/installations/new"} {
		if !strings.Contains(stdout.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &stdout)
		}
	}
	file, err := os.ReadFile(filepath.Join(cmd.Dir, "looptick.env"))
	must(t, err)
	secret := regexp.MustCompile(`SECRET=(.*)`).FindSubmatch(file)[1]
	if all := stdout.String() + string(rest); strings.Contains(all, string(secret)) || strings.Contains(all, "PRIVATE KEY") {
		t.Errorf("the secret is empty, or was printed:\n%s", all)
	}
}

func TestInterruptedSetupLeavesNoFile(t *testing.T) {
	cmd, _, stderr := startSetup(t, forge.New(t), io.Discard)
	must(t, cmd.Process.Signal(os.Interrupt))
	said, err := io.ReadAll(stderr)
	must(t, err)
	if err := cmd.Wait(); err == nil || !strings.Contains(string(said), "stopped, and wrote nothing") {
		t.Errorf("got %v\n%s", err, said)
	}
	if left, err := os.ReadDir(cmd.Dir); err != nil || len(left) != 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}
