package action_test

import (
	"cmp"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/program"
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

// actor declares the flag that names who acts.
func (c call) actor() *string { return c.String("as", writer, "") }

// target is the number among the arguments, or else that of what was opened last.
func (w *world) target(c call) int { return c.number(append(c.args(0), strconv.Itoa(w.issue))[0]) }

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
	all := map[string]command{
		"replace": plain(replace), "use": plain(use), "repo": plain(createRepo), "secret": plain(setSecret),
		"push": plain(push), "pr": plain(openPull), "comment": plain(comment), "delete-report": plain(deleteReport),
		"dispatch": plain(dispatch), "fault": plain(fault), "git": plain(git),
		"issue": plain(openIssue), "looptick": negatable(fromTerminal), "ci": plain(runCI),
		"edit": plain(editIssue), "label": plain(label), "close": plain(closeIssue), "reopen": deed((*forge.Repo).Reopen), "merge": plain(merge),
		"review": plain(review), "ready": deed((*forge.Repo).MarkReady), "cron": plain(cron), "setting": plain(setting),

		"role":          plain(func(w *world, c call) { w.repo.SetRole(c.args(2)[0], forge.Role(c.Arg(1))) }),
		"lose":          plain(func(w *world, c call) { w.repo.LoseEvent(c.args(1)[0]) }),
		"spoil-cache":   plain(func(w *world, c call) { w.repo.SpoilCache(c.args(1)[0]) }),
		"quiet-days":    plain(func(w *world, c call) { w.repo.PassQuietDays(c.number(c.args(1)[0])) }),
		"only-events":   plain(func(w *world, c call) { w.repo.AllowOnlyEvents(strings.Fields(c.args(1)[0])...) }),
		"stall-index":   plain(func(w *world, _ call) { w.repo.StallIndex() }),
		"lock":          plain(func(w *world, _ call) { w.repo.Lock(w.issue) }),
		"protect":       plain(func(w *world, c call) { w.repo.Protect(c.args(1)[0]) }),
		"delete-branch": plain(func(w *world, c call) { w.repo.DeleteBranch(c.args(1)[0]) }),
		"force-push":    plain(func(w *world, c call) { w.repo.SetBranch(c.args(2)[0], w.repo.Tip(c.Arg(1))) }),
		"tip":           plain(func(w *world, c call) { c.Setenv(c.args(2)[0], w.repo.Tip(c.Arg(1))) }),

		"run": negatable(runNext), "drain": plain(drain), "rerun": plain(rerun), "repeat": plain(repeat),
		"hold": plain(hold), "release": negatable(release), "wait-job": negatable(waitHeld), "kill-job": plain(kill),
		"drop": plain(func(w *world, c call) { w.next(c).Conclude("cancelled") }),

		"split": plain(split), "until": plain(runUntil), "tamper": plain(tamper), "held-remote": plain(heldRemote),

		"expect": negatable(expect), "count": plain(count), "size": plain(size),
	}
	maps.Copy(all, appCommands())
	maps.Copy(all, keepCommands())
	maps.Copy(all, ruleCommands())
	return all
}

var unescape = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\uFEFF`, "\uFEFF").Replace

func replace(_ *world, c call) {
	args := c.args(3)
	text, old := c.ReadFile(args[0]), unescape(args[1])
	if !strings.Contains(text, old) {
		c.Fatalf("%s does not hold %q", args[0], old)
	}
	c.Check(os.WriteFile(c.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, unescape(args[2]))), 0o644))
}

// use lays folders of the script's over main.
func use(_ *world, c call) {
	for _, dir := range c.args(1) {
		c.Check(c.Exec("cp", "-R", dir+"/.", "main"))
	}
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
	owner, app := c.Bool("token", false, ""), c.Bool("app", false, "")
	if c.args(1); *app {
		w.repo.SetAppSecret(c.Arg(0), "keeper")
		return
	}
	args := c.args(2)
	if *owner {
		args[1] = w.forge.PersonalToken(args[1])
	}
	w.repo.SetSecret(args[0], args[1])
}

func push(w *world, c call) {
	as := c.actor()
	args := c.args(2)
	w.repo.Commit(*as, args[0], c.files(args[1]))
}

func openPull(w *world, c call) {
	fork, body := c.Bool("fork", false, ""), c.String("body", "", "")
	from, into := c.String("head", "", ""), c.String("base", "", "")
	as, title, labels := c.actor(), c.String("title", "A change", ""), c.String("labels", "", "")
	branch := c.String("branch", "fix", "")
	dir := append(c.args(0), "pr")[0]
	pull, head := forge.Pull{Author: *as, Title: *title, Body: unescape(*body), Labels: strings.Fields(*labels), Head: cmp.Or(*from, *branch), Base: *into}, w.repo
	if *fork {
		head = w.repo.Fork("stranger")
		pull.Author, pull.From = "stranger", head
	}
	if *from == "" {
		head.Commit(pull.Author, pull.Head, c.files(dir))
	}
	w.issue = w.repo.OpenPull(pull)
}

func openIssue(w *world, c call) {
	elsewhere := c.String("in", "", "")
	as, title, body := c.actor(), c.String("title", "A question", ""), c.String("body", "", "")
	labels := c.args(0)
	issue := forge.Issue{Author: *as, Title: *title, Body: unescape(*body), Labels: labels}
	if *elsewhere != "" {
		w.forge.CreateRepo(*elsewhere, nil).OpenIssue(issue)
		return
	}
	w.issue = w.repo.OpenIssue(issue)
}

func editIssue(w *world, c call) {
	as, title, body := c.actor(), c.String("title", "", ""), c.String("body", "", "")
	number := w.target(c)
	w.repo.EditIssue(number, *as, *title, unescape(*body))
}

func label(w *world, c call) {
	as, on, remove := c.actor(), c.Int("on", w.issue, ""), c.Bool("remove", false, "")
	for _, name := range c.args(1) {
		if *remove {
			w.repo.Unlabel(*on, *as, name)
		} else {
			w.repo.Label(*on, *as, name)
		}
	}
}

func closeIssue(w *world, c call) {
	as, reason := c.actor(), c.String("reason", "", "")
	number := w.target(c)
	w.repo.CloseAs(number, *as, *reason)
}

// deed makes a command of something that a person does to an issue or a pull request.
func deed(do func(r *forge.Repo, number int, login string)) command {
	return plain(func(w *world, c call) {
		as := c.actor()
		number := w.target(c)
		do(w.repo, number, *as)
	})
}

func merge(w *world, c call) {
	as, squash, remove := c.actor(), c.Bool("squash", false, ""), c.Bool("delete", false, "")
	number := w.target(c)
	w.repo.Merge(number, forge.Merge{By: *as, Squash: *squash, DeleteBranch: *remove})
}

func cron(w *world, c call) {
	if lines := c.args(0); len(w.repo.FireCron(lines...)) == 0 && len(lines) > 0 {
		c.Fatalf("no workflow has the schedule %q", lines)
	}
}

func setting(w *world, c call) {
	args := c.args(2)
	allow := map[string]func(bool){
		"up-to-date": w.repo.RequireUpToDate, "logs": w.repo.KeepLogs, "cache": w.repo.ServeCache,
		"pulls": w.repo.AllowPulls, "app-workflows": w.repo.AllowAppWorkflows,
		"issues": w.repo.AllowIssues, "actions-pulls": w.repo.AllowActionsPulls, "drafts": w.repo.AllowDrafts,
	}[args[0]]
	if allow == nil || args[1] != "on" && args[1] != "off" {
		c.Fatalf("unknown setting %q; see testdata/README.md", args)
	}
	allow(args[1] == "on")
}

// fromTerminal runs the command line in a new clone.
func fromTerminal(w *world, c call, fails bool) {
	token := c.Bool("token", false, "")
	args := c.args(1)
	home, err := os.MkdirTemp(w.dir, "")
	c.Check(err)
	c.Check(c.Exec("git", "clone", "--quiet", w.repo.RemoteURL(writer), home+"/app"))
	cmd := exec.CommandContext(w.t.Context(), program.Path(), args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = home+"/app", c.Stdout(), c.Stderr()
	cmd.Env = append([]string{"HOME=" + home, "GITHUB_API_URL=" + w.forge.APIURL, "GITHUB_SERVER_URL=" + strings.TrimSuffix(w.repo.URL, "/acme/app.git")}, w.env...)
	if *token {
		cmd.Env = append(cmd.Env, "GITHUB_TOKEN="+w.forge.PersonalToken(writer))
	}
	if err := cmd.Run(); fails != (err != nil) {
		c.Fatalf("unexpected exit: %v", err)
	}
}

func comment(w *world, c call) {
	as, on := c.actor(), c.Int("on", w.issue, "")
	body := unescape(strings.Join(c.args(1), "\n"))
	c.Setenv("COMMENT", fmt.Sprint(w.repo.Comment(*on, *as, body)))
}

func deleteReport(w *world, c call) {
	reports := w.reports(w.target(c))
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
	if args[0] == "workflow-check" && args[1] == "push" {
		w.repo.TimeOutWorkflowCheck(*times)
		return
	}
	if args[0] == "commit-refs" && args[1] == "push" {
		w.repo.FailCommitRefs(*times)
		return
	}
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
