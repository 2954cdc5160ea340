package action_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/program"
	"github.com/looptick/looptick/internal/testing/replica"
)

// A service is the GitHub App of a scenario, with its servers.
type service struct {
	app          *forge.App
	installation *forge.Installation
	replicas     []*replica.Replica
	// hasty lets the next command begin while the servers are still at work.
	hasty   bool
	counted int // requests
}

func appCommands() map[string]command {
	return map[string]command{
		"app": plain(startApp), "server": plain(steerServer), "fate": plain(setFate), "await": plain(await),
		"kill-at": plain(killAt), "tokens": plain(spoilTokens), "installation": plain(changeInstallation),
		"let-go": plain(func(w *world, _ call) { w.service.app.Release() }),
		"hasty":  plain(func(w *world, c call) { w.service.hasty = c.args(1)[0] == "on" }),
		"round": plain(func(w *world, _ call) {
			for _, r := range w.service.replicas {
				r.Reconcile()
			}
		}),
		"rate-limit": plain(func(w *world, c call) {
			w.service.installation.SetRateLimit(c.number(c.args(2)[0]), c.duration(c.Arg(1)))
		}),
	}
}

func (c call) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	c.Check(err)
	return d
}

func startApp(w *world, c call) {
	count, every := c.Int("replicas", 1, ""), c.String("reconcile", "1h", "")
	lacks := c.String("lacks", "", "")
	c.args(0)
	s := &service{app: w.forge.CreateApp("looptick")}
	s.app.Lack(*lacks)
	s.installation = s.app.Install(w.repo.Owner, w.repo)
	s.app.Flush()
	for range *count {
		s.replicas = append(s.replicas, replica.New(w.t, w.forge, s.app, []string{program.Path()}, "LOOPTICK_RECONCILE="+*every, "LOOPTICK_LOG=debug"))
		s.replicas[len(s.replicas)-1].Start()
	}
	w.service = s
	s.route()
	w.t.Cleanup(func() {
		for _, r := range s.replicas {
			if r.Signal(syscall.SIGKILL); w.t.Failed() {
				w.t.Log(r.Log())
			}
			if slices.ContainsFunc(s.app.Minted(), func(m forge.Mint) bool { return strings.Contains(r.Log(), m.Token) }) {
				w.t.Error("a token is in the server's log")
			}
		}
	})
	// The App's comment cursor starts now, and GitHub's clock has whole seconds.
	time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
}

// route is a load balancer that does not notice a dead replica.
func (s *service) route() {
	s.app.SetWebhook(each(s.replicas, func(r *replica.Replica) string { return r.URL() + "/webhook" })...)
}

// settle returns once the App has nothing left to do.
func (w *world) settle() {
	if s := w.service; s != nil && !s.hasty {
		replica.Settle(s.app, s.replicas...)
	}
}

func steerServer(w *world, c call) {
	args := append(c.args(1), "all")
	for i, r := range w.service.replicas {
		switch {
		case args[1] != "all" && c.number(args[1]) != i+1:
		case args[0] == "kill":
			r.Signal(syscall.SIGKILL)
		case args[0] == "stop":
			if code := r.Signal(syscall.SIGTERM); code != 0 {
				c.Fatalf("the server's exit code is %d", code)
			}
		case args[0] == "start":
			r.Start()
		default:
			c.Fatalf("unknown verb %q", args[0])
		}
	}
}

// killAt kills the servers when a call of theirs, or a push, has reached GitHub.
// GitHub then carries it out, and nobody hears the answer.
func killAt(w *world, c call) {
	kill := func() {
		for _, r := range w.service.replicas {
			if r.Busy() {
				r.Signal(syscall.SIGKILL)
			}
		}
	}
	if target := c.args(1)[0]; target == "push" {
		w.repo.BeforePush(kill)
	} else {
		w.forge.Before(target, kill)
	}
}

var fates = map[string]forge.Fate{
	"deliver": forge.Deliver, "fail": forge.Fail, "lose": forge.Lose, "swallow": forge.Swallow, "repeat": forge.Repeat, "hold": forge.Hold,
}

// setFate deals the fates out in turn.
func setFate(w *world, c call) {
	turn, args := 0, c.args(1)
	if slices.ContainsFunc(args, func(name string) bool { _, known := fates[name]; return !known }) {
		c.Fatalf("unknown fate in %q", args)
	}
	w.service.app.SetFate(func(forge.Delivery) forge.Fate {
		turn++
		return fates[args[(turn-1)%len(args)]]
	})
}

func spoilTokens(w *world, c call) {
	if args := c.args(1); args[0] == "revoke" {
		w.service.app.RevokeTokens()
	} else {
		w.service.app.SetTokenLife(c.duration(args[0]))
	}
}

func changeInstallation(w *world, c call) {
	in := w.service.installation
	map[string]func(){
		"suspend": in.Suspend, "unsuspend": in.Unsuspend, "delete": in.Uninstall,
		"remove": func() { in.Remove(w.repo) }, "add": func() { in.Add(w.repo) },
	}[c.args(1)[0]]()
	w.service.app.Flush()
	for _, r := range w.service.replicas {
		r.Reconcile()
	}
}

// await is expect for what a clock brings about.
func await(w *world, c call) {
	args := c.args(2)
	re, err := regexp.Compile("(?m)" + args[1])
	c.Check(err)
	ctx, cancel := context.WithTimeout(w.t.Context(), 2*time.Minute)
	defer cancel()
	for !re.MatchString(strings.Join(w.look(c, args[0]), "\n")) {
		if time.Sleep(100 * time.Millisecond); errors.Is(ctx.Err(), context.DeadlineExceeded) {
			c.Fatalf("%s never had %#q", args[0], args[1])
		}
	}
}

func (s *service) look(subject string) (items []string, known bool) {
	switch subject {
	case "server-log":
		for _, r := range s.replicas {
			items = slices.AppendSeq(items, strings.Lines(r.Log()))
		}
	case "tokens":
		items = each(s.app.Minted(), func(m forge.Mint) string {
			return fmt.Sprint(m.Repos, each(slices.Sorted(maps.Keys(m.Permissions)), func(p string) string { return p + ":" + m.Permissions[p] }))
		})
	case "requests":
		items = slices.Repeat([]string{"request"}, s.app.Requests()-s.counted)
		s.counted += len(items)
	default:
		return nil, false
	}
	return items, true
}
