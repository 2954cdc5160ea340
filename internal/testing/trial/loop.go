package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine"
	"github.com/looptick/looptick/internal/engine/command"
	"github.com/looptick/looptick/internal/sys/gateway"
	"github.com/looptick/looptick/internal/sys/git"
	"github.com/looptick/looptick/internal/sys/sandbox"
)

// blockedHost is a name that can never exist, so that nothing is reached if the fence should fail.
const blockedHost = "looptick-trial.invalid"

// fenceScript prints each thing that is not as it should be.
const fenceScript = `env | grep -q -e '^ACTIONS_' -e '^INPUT_' && echo "it has the job's tokens"
cat "$1" >/dev/null 2>&1 && echo "it can read the job's files"
curl --silent --show-error --max-time 20 --output /dev/null "$2" || echo "it cannot reach a host that is allowed"
curl --silent --max-time 20 --output /dev/null "https://$3"
true`

func (t *trial) fence(ctx context.Context) (string, error) {
	server, err1 := url.Parse(t.context.ServerURL)
	box, err2 := t.site.Box("trial")
	if err := cmp.Or(err1, err2, t.site.Check()); err != nil {
		return "", err
	}
	box.Allow(sandbox.Policy{Network: gateway.Policy{Hosts: []string{server.Hostname()}}})
	var said strings.Builder
	args := append(sandbox.Shell(fenceScript), "sh", os.Getenv("GITHUB_STEP_SUMMARY"), t.url()+"/info/refs?service=git-upload-pack", blockedHost)
	exit, err := box.Run(ctx, sandbox.Command{Args: args, Stdout: &said, Stderr: &said})
	switch {
	case err != nil:
		return "", err
	case exit.Code != 0 || said.Len() > 0:
		return "", fmt.Errorf("a command in it ended with %d: %s", exit.Code, &said)
	case !slices.Contains(box.Traffic().Blocked, blockedHost):
		return "", errors.New("a host that is not allowed was not seen to be blocked")
	}
	return "no token, none of the job's files, " + server.Hostname() + " reached, another host blocked", nil
}

// definition has an agent that is wrong once, so that a second tick must carry on from what the first one stored.
const definition = `goal: Make the answer 42.
agent: {run: 'echo $((40 + LOOPTICK_ATTEMPT)) >answer'}
verify: sh test.sh
`

func (t *trial) loop(ctx context.Context) (string, error) {
	def, err := spec.Parse("trial.yml", []byte(definition))
	if err != nil {
		return "", err
	}
	start, err := t.start(ctx, "loop", git.File{Path: "answer", Data: []byte("0\n")},
		git.File{Path: "test.sh", Data: []byte(`test "$(cat answer)" = 42 || { echo "want 42, got $(cat answer)"; exit 1; }` + "\n")})
	if err != nil {
		return "", err
	}
	e := t.engine(t.clone)
	base, err := e.Store.Commit(ctx, start)
	if err != nil {
		return "", err
	}
	s, err := command.Service{Store: e.Store}.Start(ctx, t.refs.loopID(),
		loop.Started{Definition: def, Base: base, Origin: loop.Origin{Branch: t.refs.branch("loop")}})
	ticks := 0
	for ; err == nil && s.Ending == nil && ticks < 4; ticks++ {
		var fresh *clone // as on a new runner
		if fresh, err = t.newClone(ctx); err == nil {
			s, err = t.engine(fresh).Tick(ctx, s.Address())
		}
	}
	if err != nil || s.Delivery == nil {
		return "", cmp.Or(err, fmt.Errorf("nothing was delivered in %d ticks: %+v", ticks, s.Ending))
	}
	if err := cmp.Or(t.refs.expect(ctx, t.refs.head("loop"), s.Delivery.Commit), t.refs.Fetch(ctx, s.Delivery.Commit)); err != nil {
		return "", err
	}
	answer, err := t.repo.ReadFile(s.Delivery.Commit, "answer", 100)
	if err == nil && string(answer) != "42\n" {
		err = fmt.Errorf("the delivered answer is %q", answer)
	}
	return fmt.Sprintf("%d attempts in %d ticks", s.Attempts, ticks), err
}

func (t *trial) engine(c *clone) *engine.Engine {
	e := engine.New(engine.Config{
		Repo: c.repo, Refs: c.refs, Site: t.site, Secrets: t.secrets, Observer: silent{}, Holder: engine.ThisProcess(), Poll: 5 * time.Second,
	})
	e.Store.Remote = true
	return e
}

type silent struct{}

func (silent) Stage(loop.State, string)       {}
func (silent) Event(loop.State, loop.Payload) {}
func (silent) Note(string)                    {}
