package session_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/mcp/journal"
	"github.com/looptick/looptick/internal/mcp/session"
	"github.com/looptick/looptick/internal/sys/secret"
)

const (
	untilPass = `"stop": {"any": [{"type": "verifier_pass"}, {"type": "max_iter", "value": 5}]}`
	wants42   = untilPass + `, "verifier": {"type": "shell", "command": "echo got $(cat answer); grep -qx 42 answer"}`
	judged    = untilPass + `, "verifier": {"type": "llm_judge", "prompt": "The poem rhymes."}`
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, want session.Code) {
	t.Helper()
	if e, ok := errors.AsType[*session.Error](err); !ok || e.Code != want {
		t.Errorf("got the error %v, want the code %s", err, want)
	}
}

func newSession(t *testing.T) *session.Session {
	s := &session.Session{Folder: journal.Folder(t.TempDir()), Root: t.TempDir(), Environ: []string{"PATH=" + os.Getenv("PATH")}}
	t.Cleanup(s.Close)
	return s
}

func config(t *testing.T, keys string) foreign.StartConfig {
	t.Helper()
	c, err := foreign.ParseStartConfig([]byte("{" + keys + "}"))
	must(t, err)
	return c
}

func start(t *testing.T, s *session.Session, keys string) string {
	t.Helper()
	started, err := s.Start(t.Context(), config(t, keys))
	must(t, err)
	return started.LoopID
}

// answer writes the file that wants42 checks, and reports that as an action.
func answer(t *testing.T, s *session.Session, id, text string) session.PollResult {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(s.Root, "answer"), []byte(text+"\n"), 0o600))
	r, err := s.Observe(t.Context(), id, journal.Object(`{"wrote": "`+text+`"}`), journal.Object(`{}`))
	must(t, err)
	return r
}

// A model answers each prompt by calling itself.
type model func(ctx context.Context, prompt string) string

func (m model) Ask(ctx context.Context, prompt string) (string, verdict.Spend, error) {
	return m(ctx, prompt), verdict.Spend{}, ctx.Err()
}

func (m model) serve(s *session.Session) { s.Sampling = func() advise.Model { return m } }

// awaitJudge polls until no verifier is pending.
func awaitJudge(t *testing.T, s *session.Session, id string) session.PollResult {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		r, err := s.Poll(id)
		if must(t, err); !r.Pending {
			return r
		}
	}
	t.Fatal("the judge is still pending")
	return session.PollResult{}
}

func TestTheVerifierDecidesWhenToStop(t *testing.T) {
	s := newSession(t)
	id := start(t, s, wants42)
	if r := answer(t, s, id, "41"); r.ShouldStop || *r.Passed || !strings.Contains(*r.Feedback, "got 41") {
		t.Errorf("after a wrong answer: %+v, with the feedback %q", r, *r.Feedback)
	}
	if r := answer(t, s, id, "42"); !r.ShouldStop || *r.StopReason != "verifier_pass" {
		t.Errorf("after the right answer: %+v", r)
	}
	if end, err := s.Finish(id, session.Completed); err != nil || !end.Verified || end.FinalState != journal.Finished {
		t.Errorf("the loop ended as %+v: %v", end, err)
	}
	_, err := s.Finish(id, session.Aborted)
	refused(t, err, session.LoopNotRunning)
}

func TestAnotherSessionRecoversOnlyAReleasedLoop(t *testing.T) {
	first, second := newSession(t), newSession(t)
	second.Folder = first.Folder
	id := start(t, first, wants42)
	answer(t, first, id, "41")
	_, err := second.Recover(id)
	refused(t, err, session.AlreadyRunning)

	first.Close()
	_, err = second.Poll(id)
	refused(t, err, session.LoopNotRunning)
	if r, err := second.Recover(id); err != nil || r.Iterations != 1 {
		t.Fatalf("recovered %+v: %v", r, err)
	}
	// The verifier still runs in the first session's folder, where the answer is wrong.
	if r := answer(t, second, id, "42"); r.Iterations != 2 || !strings.Contains(*r.Feedback, "got 41") {
		t.Errorf("after recovery: %+v, with the feedback %q", r, *r.Feedback)
	}
}

func TestASecretIsNeverStored(t *testing.T) {
	const password = "correct-horse-battery"
	s := newSession(t)
	s.Secrets = secret.Set{}.With("PASSWORD", password)
	id := start(t, s, wants42+`, "metadata": {"task": "Log in with `+password+`."}`)
	answer(t, s, id, password)
	events := 0
	_, err := s.Folder.Read(id, func(_ journal.Entry, line []byte) {
		if events++; strings.Contains(string(line), password) {
			t.Errorf("the log has %s", line)
		}
	})
	if err != nil || events != 4 {
		t.Errorf("read %d events: %v", events, err)
	}
	_, err = s.Start(t.Context(), config(t, untilPass+`, "verifier": {"type": "shell", "command": "login `+password+`"}`))
	refused(t, err, session.InvalidConfig)
}

func TestAJudgeIsAskedAgainAfterAMalformedAnswer(t *testing.T) {
	s := newSession(t)
	prompts := make(chan string, advise.Calls)
	model(func(_ context.Context, prompt string) string {
		if prompts <- prompt; len(prompts) == 1 {
			return "Hmm."
		}
		return `{"passed": true, "reason": "It rhymes."}`
	}).serve(s)
	id := start(t, s, judged)
	answer(t, s, id, "moon and June")
	if r := awaitJudge(t, s, id); !r.ShouldStop || len(prompts) != 2 {
		t.Fatalf("after %d prompts: %+v", len(prompts), r)
	}
	if prompt := <-prompts; !strings.Contains(prompt, "The poem rhymes.") || !strings.Contains(prompt, "moon and June") {
		t.Errorf("the judge was asked:\n%s", prompt)
	}
}

func TestTheAnswerOfAReplacedJudgeIsDropped(t *testing.T) {
	s := newSession(t)
	replaced := make(chan struct{})
	model(func(ctx context.Context, _ string) string {
		select {
		case <-replaced:
		case <-ctx.Done():
		}
		return `{"passed": true, "reason": "It rhymes."}`
	}).serve(s)
	id := start(t, s, judged)
	if r := answer(t, s, id, "a poem"); !r.Pending {
		t.Errorf("while the judge works: %+v", r)
	}
	_, err := s.Amend(id, journal.Amendment{Verifier: &foreign.Verifier{Type: foreign.Shell, Command: "false"}})
	must(t, err)
	close(replaced)
	if r := awaitJudge(t, s, id); r.ShouldStop || r.Passed != nil {
		t.Errorf("the old judge's answer counted: %+v", r)
	}
}

func TestRunGivesTheAgentTheVerifiersFeedback(t *testing.T) {
	s := newSession(t)
	const script = `if grep -q "got 41"; then echo 42; else echo 41; fi >answer`
	must(t, os.WriteFile(filepath.Join(s.Root, "agent.sh"), []byte(script), 0o600))
	s.Environ = append(s.Environ, `LOOP_HOST_DRIVERS=[{"name": "mine", "command": "sh", "args": ["agent.sh"]}]`)
	r, err := s.Run(t.Context(), session.RunRequest{Config: new(config(t, wants42)), Driver: "mine"}, func(string) {})
	if err != nil || r.Steps != 2 || !r.Verified || r.Reason != "verifier_pass" {
		t.Errorf("the loop ended as %+v: %v", r, err)
	}
}
