package action_test

import (
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/looptick/looptick/internal/testing/forge"
)

// writer is who acts unless a scenario names someone else.
const writer = "ann"

// A call is one line of a script.
type call struct {
	*testscript.TestScript
	*flag.FlagSet
	given []string
}

// args parses the flags that have been declared, and returns at least n arguments.
func (c call) args(n int) []string {
	c.Check(c.Parse(c.given))
	if c.NArg() < n {
		c.Fatalf("too few arguments; see testdata/README.md")
	}
	return c.Args()
}

func (c call) number(text string) int {
	n, err := strconv.Atoi(text)
	c.Check(err)
	return n
}

func newCall(ts *testscript.TestScript, args []string) call {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return call{ts, flags, args}
}

// plain makes a command that cannot be negated.
func plain(do func(*world, call)) command {
	return func(w *world, ts *testscript.TestScript, neg bool, args []string) {
		if neg {
			ts.Fatalf("this command cannot be negated")
		}
		do(w, newCall(ts, args))
	}
}

func negatable(do func(*world, call, bool)) command {
	return func(w *world, ts *testscript.TestScript, neg bool, args []string) { do(w, newCall(ts, args), neg) }
}

func commands() map[string]command {
	return map[string]command{
		"replace": plain(replace), "repo": plain(createRepo), "secret": plain(setSecret),
		"push": plain(push), "pr": plain(openPull), "comment": plain(comment), "delete-report": plain(deleteReport),
		"dispatch": plain(dispatch), "fault": plain(fault), "git": plain(git),
		"issue": plain(openIssue), "looptick": negatable(fromTerminal), "ci": plain(concludeCI),
		"close":         plain(func(w *world, c call) { w.repo.Close(c.number(append(c.args(0), strconv.Itoa(w.issue))[0])) }),
		"cron":          plain(func(w *world, _ call) { w.repo.FireCron() }),
		"protect":       plain(func(w *world, c call) { w.repo.Protect(c.args(1)[0]) }),
		"delete-branch": plain(func(w *world, c call) { w.repo.DeleteBranch(c.args(1)[0]) }),
		"force-push":    plain(func(w *world, c call) { w.repo.SetBranch(c.args(2)[0], w.repo.Tip(c.Arg(1))) }),
		"tip":           plain(func(w *world, c call) { c.Setenv(c.args(2)[0], w.repo.Tip(c.Arg(1))) }),

		"run": negatable(runNext), "drain": plain(drain), "rerun": plain(rerun), "repeat": plain(repeat),
		"hold": plain(hold), "release": negatable(release), "wait-job": negatable(waitHeld), "kill-job": plain(kill),
		"drop": plain(func(w *world, c call) { w.next(c).Conclude("cancelled") }),

		"expect": negatable(expect), "count": plain(count), "size": plain(size),
	}
}

func replace(_ *world, c call) {
	args := c.args(3)
	unescape := strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\uFEFF`, "\uFEFF").Replace
	text, old := c.ReadFile(args[0]), unescape(args[1])
	if !strings.Contains(text, old) {
		c.Fatalf("%s does not hold %q", args[0], old)
	}
	c.Check(os.WriteFile(c.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, unescape(args[2]))), 0o644))
}

// files reads a folder of the script's, and fills in the paths that its files share with the test.
func (c call) files(dir string) forge.Files {
	paths := strings.NewReplacer("$SHARED", c.Getenv("SHARED"), "$RUNNER/", c.Getenv("RUNNER")+"/")
	files := forge.Files{}
	c.Check(fs.WalkDir(os.DirFS(c.MkAbs(dir)), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			files[path] = paths.Replace(c.ReadFile(dir + "/" + path))
		}
		return err
	}))
	return files
}

func createRepo(w *world, c call) {
	w.repo = w.forge.CreateRepo("acme/app", c.files("main"))
	w.repo.SetRole(writer, forge.Write)
	w.repo.SetRole("reader", forge.Read)
}

func setSecret(w *world, c call) {
	owner := c.Bool("token", false, "")
	args := c.args(2)
	if *owner {
		args[1] = w.forge.PersonalToken(args[1])
	}
	w.repo.SetSecret(args[0], args[1])
}

func push(w *world, c call) {
	args := c.args(2)
	w.repo.Commit(writer, args[0], c.files(args[1]))
}

func openPull(w *world, c call) {
	fork := c.Bool("fork", false, "")
	dir := append(c.args(0), "pr")[0]
	pull, head := forge.Pull{Author: writer, Title: "A change", Head: "fix"}, w.repo
	if *fork {
		head = w.repo.Fork("stranger")
		pull.Author, pull.From = "stranger", head
	}
	head.Commit(pull.Author, pull.Head, c.files(dir))
	w.issue = w.repo.OpenPull(pull)
}

func openIssue(w *world, c call) {
	elsewhere := c.String("in", "", "")
	issue := forge.Issue{Title: "A question", Labels: c.args(0)}
	if *elsewhere != "" {
		w.forge.CreateRepo(*elsewhere, nil).OpenIssue(issue)
		return
	}
	w.issue = w.repo.OpenIssue(issue)
}

// fromTerminal runs the command line in a new clone.
func fromTerminal(w *world, c call, fails bool) {
	token := c.Bool("token", false, "")
	args := c.args(1)
	home, err := os.MkdirTemp(w.dir, "")
	c.Check(err)
	program, err := os.Executable()
	c.Check(err)
	c.Check(c.Exec("git", "clone", "--quiet", w.repo.RemoteURL(writer), home+"/app"))
	cmd := exec.CommandContext(w.t.Context(), program, append([]string{asCommandLine}, args...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = home+"/app", c.Stdout(), c.Stderr()
	cmd.Env = append([]string{"HOME=" + home, "GITHUB_API_URL=" + w.forge.APIURL}, w.env...)
	if *token {
		cmd.Env = append(cmd.Env, "GITHUB_TOKEN="+w.forge.PersonalToken(writer))
	}
	if err := cmd.Run(); fails != (err != nil) {
		c.Fatalf("unexpected exit: %v", err)
	}
}

func comment(w *world, c call) {
	as := c.String("as", writer, "")
	body := strings.Join(c.args(1), "\n")
	w.repo.Comment(w.issue, *as, body)
}

func deleteReport(w *world, c call) {
	reports := w.marked(reportMarker)
	if len(reports) == 0 {
		c.Fatalf("there is no report")
	}
	w.repo.DeleteComment(reports[len(reports)-1].ID)
}

func dispatch(w *world, c call) {
	w.repo.Dispatch(writer, "loop.yml", "main", map[string]string{"loop": c.args(1)[0]})
}

func fault(w *world, c call) {
	times, applied := c.Int("times", 1, ""), c.Bool("applied", false, "")
	args := c.args(2)
	f := forge.Fault{Status: c.number(args[0]), Times: *times, Applied: *applied}
	if args[1] == "push" {
		w.repo.FailPush(f)
	} else {
		w.forge.Fail(args[1], f)
	}
}

func git(w *world, c call) {
	_, err := fmt.Fprintln(c.Stdout(), w.repo.Git(c.given...))
	c.Check(err)
}
