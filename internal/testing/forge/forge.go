// Package forge is a stateful stand-in for GitHub on loopback, for tests only:
// real git over HTTP, the REST calls that looptick makes, the part of Actions
// that queues a workflow run and prepares its step, and GitHub Apps.
//
//	f := forge.New(t)
//	repo := f.CreateRepo("acme/app", forge.Files{".github/workflows/loop.yml": workflow})
//	repo.SetRole("ann", forge.Write)
//	repo.Commit("ann", "fix", forge.Files{"a.go": "package a\n"})
//	pr := repo.OpenPull(forge.Pull{Author: "ann", Head: "fix"})
//	repo.Comment(pr, "ann", "/loop fix the test")
//
//	run := repo.NextRun()
//	step := run.Start(forge.Runner{Action: "../../action.yml"})
//	cmd := exec.Command(program, "action")
//	cmd.Dir, cmd.Env = step.Workspace, append(step.Env, "PATH="+os.Getenv("PATH"))
//	log, _ := cmd.CombinedOutput()
//	result := run.Finish(cmd.ProcessState.ExitCode(), string(log))
//
// An App signs in with a JWT, mints installation tokens, and gets a signed
// webhook for every act in its repositories, its own and a workflow's too.
// Webhooks go out in the background, one at a time and in order.
//
//	app := f.CreateApp("looptick") // give the server app.ID, app.PEM and app.Secret
//	app.SetWebhook(serverURL)
//	app.Install("acme", repo)
//	repo.Comment(pr, "ann", "/loop fix the test")
//	app.Flush()
//
// Every repository is private, and its default branch is main. A login that
// ends in "[bot]" is a bot. All methods are safe for concurrent use.
//
// A request that the forge cannot answer fails the test. When
// LOOPTICK_TEST_TOOLS is set, so does a request or a response that departs from
// GitHub's OpenAPI description or its GraphQL schema.
package forge

import (
	"context"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

// T is the part of testing.T that the forge uses. Its methods are also called
// from the goroutines that serve requests.
type T interface {
	Helper()
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// Forge is one GitHub, with its repositories, users and tokens.
type Forge struct {
	// ServerURL serves git, and APIURL the REST API. Neither ends in a slash.
	ServerURL, APIURL string

	t      T
	dir    string
	schema *schema         // nil when validation is off
	alive  context.Context // until the test ends

	mu     sync.Mutex // guards what follows, and every Repo, Run, App and Installation
	lastID int64
	repos  map[string]*Repo
	users  map[string]int64
	tokens map[string]*token
	traps  []*trap
	apps   []*App
	calls  []string
}

// New starts an empty forge, which stops when the test ends.
func New(t T) *Forge {
	t.Helper()
	f := &Forge{
		t:      t,
		lastID: 1 << 32, // GitHub's ids have outgrown 32 bits
		repos:  map[string]*Repo{},
		users:  map[string]int64{},
		tokens: map[string]*token{},
	}
	var err error
	if tools := os.Getenv("LOOPTICK_TEST_TOOLS"); tools != "" {
		f.schema, err = loadSchema(tools)
		f.must(err)
	}
	f.dir, err = os.MkdirTemp("", "forge-")
	f.must(err)
	t.Cleanup(func() {
		if err := os.RemoveAll(f.dir); err != nil {
			t.Errorf("forge: %v", err)
		}
	})
	// A step may drop to another user, who must reach the runner's folders but not the repositories.
	f.must(os.Chmod(f.dir, 0o755))
	f.must(os.Mkdir(filepath.Join(f.dir, "git"), 0o700))
	f.must(os.Mkdir(filepath.Join(f.dir, "hooks"), 0o700))
	f.installHook()

	git, api := httptest.NewServer(f.gitHandler()), httptest.NewServer(f.restHandler())
	f.ServerURL, f.APIURL = git.URL, api.URL
	var stop context.CancelFunc
	f.alive, stop = context.WithCancel(context.Background())
	t.Cleanup(func() {
		stop()
		for _, server := range []*httptest.Server{git, api} {
			server.CloseClientConnections() // the orphan of a killed client may be stuck in a request
			server.Close()
		}
		unlock := f.lock()
		apps := f.apps
		unlock()
		for _, app := range apps {
			app.Flush()
		}
		f.reportIdleTraps()
	})
	return f
}

// Calls lists the API requests made with any token, failed ones too, as "METHOD PATH".
func (f *Forge) Calls() []string {
	defer f.lock()()
	return slices.Clone(f.calls)
}

// lock takes the forge's lock and returns what releases it. Exported methods
// lock; unexported ones expect the lock held unless they say otherwise.
func (f *Forge) lock() (unlock func()) {
	f.mu.Lock()
	return f.mu.Unlock
}

func (f *Forge) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("forge: %v", err)
	}
}

func (f *Forge) nextID() int64 {
	f.lastID++
	return f.lastID
}

// userID makes the account on first use.
func (f *Forge) userID(login string) int64 {
	if f.users[login] == 0 {
		f.users[login] = f.nextID()
	}
	return f.users[login]
}

// now has the resolution of GitHub's timestamps.
func now() time.Time { return time.Now().UTC().Truncate(time.Second) }
