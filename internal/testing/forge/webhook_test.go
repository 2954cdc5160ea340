package forge_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-github/v66/github"

	"github.com/looptick/looptick/internal/testing/forge"
)

// receiver is a webhook server that checks both signatures and keeps the events.
type receiver struct {
	*httptest.Server
	w      *appWorld
	mu     sync.Mutex
	events []any
}

func (w *appWorld) listen() *receiver {
	r := &receiver{w: w}
	r.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		body, signed := github.ValidatePayload(req, []byte(w.app.Secret))
		event, parsed := github.ParseWebHook(github.WebHookType(req), body)
		if err := errors.Join(signed, parsed, github.ValidateSignature(req.Header.Get("X-Hub-Signature"), body, []byte(w.app.Secret))); err != nil {
			w.Error(err)
		}
		w.repo.Issues() // this would hang if the sender held the forge's lock
		r.mu.Lock()
		defer r.mu.Unlock()
		r.events = append(r.events, event)
		out.WriteHeader(http.StatusNoContent)
	}))
	w.Cleanup(r.Close)
	w.app.SetWebhook(r.URL)
	return r
}

func (r *receiver) received() []any {
	r.w.app.Flush()
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.events)
}

func (r *receiver) issues() (numbers []int) {
	for _, event := range r.received() {
		numbers = append(numbers, event.(*github.IssuesEvent).Issue.GetNumber())
	}
	return numbers
}

func (w *appWorld) logged() (all []string) {
	w.app.Flush()
	for _, d := range w.app.Deliveries() {
		all = append(all, fmt.Sprint(d.Event, " ", d.Action, " ", d.Status))
	}
	return all
}

func TestWebhooks(t *testing.T) {
	w := newAppWorld(t)
	r := w.listen()
	run, step := w.start()
	c := w.clone(step.Token)
	sha := c.commit("b.txt", "b")
	c.git("push", "origin", "HEAD:refs/heads/looptick-state", "HEAD:refs/looptick/x", "HEAD:refs/tags/v1")
	number := w.repo.OpenPull(forge.Pull{Head: "looptick-state"})
	w.repo.LoseEvent("issue_comment")
	w.repo.Comment(number, w.app.Bot, "/loop")
	run.Finish(1, "")
	w.repo.DeleteBranch("looptick-state")
	w.equal(w.logged(), []string{
		"installation created 0", "push  204", "push  204", "pull_request opened 204", "issue_comment created 204",
		"workflow_run completed 204", "push  204", "pull_request closed 204",
	})

	events := r.received()
	push, done := events[0].(*github.PushEvent), events[4].(*github.WorkflowRunEvent).WorkflowRun
	w.equal([]any{push.GetRef(), push.GetAfter(), push.Sender.GetLogin(), push.Installation.GetID(), push.Repo.GetDefaultBranch(), push.HeadCommit.Added},
		[]any{"refs/heads/looptick-state", sha, forge.ActionsBot, w.inst.ID, "main", []string{"b.txt"}})
	w.equal(events[1].(*github.PushEvent).GetRef(), "refs/tags/v1")
	w.equal(events[3].(*github.IssueCommentEvent).Repo.GetFullName(), "acme/app")
	w.equal([]any{done.GetID(), done.GetPath(), done.GetEvent(), done.GetHeadBranch(), done.GetConclusion()},
		[]any{run.ID, loopPath, "workflow_dispatch", "main", "failure"})
}

func TestFates(t *testing.T) {
	w := newAppWorld(t)
	r := w.listen()
	for _, fate := range []forge.Fate{forge.Hold, forge.Hold, forge.Fail, forge.Lose, forge.Swallow, forge.Repeat, forge.Deliver} {
		w.app.SetFate(func(forge.Delivery) forge.Fate { return fate })
		w.repo.OpenIssue(forge.Issue{})
	}
	w.app.Release()
	w.equal(r.issues(), []int{6, 6, 7, 2, 1})
	w.equal(w.logged()[1:], append([]string{"issues opened 0", "issues opened 202"}, slices.Repeat([]string{"issues opened 204"}, 5)...))
}

func TestRedelivery(t *testing.T) {
	w, ctx := newAppWorld(t), t.Context()
	live, dead := w.listen(), w.listen()
	dead.Close()
	w.app.SetWebhook(live.URL, dead.URL)
	w.repo.OpenIssue(forge.Issue{})
	w.repo.OpenIssue(forge.Issue{})
	w.equal(live.issues(), []int{1})

	page, response, err := w.asApp.Apps.ListHookDeliveries(ctx, &github.ListCursorOptions{PerPage: 2})
	w.ok(err)
	failed := page[0]
	w.equal([]any{failed.GetStatusCode(), failed.GetInstallationID(), page[1].GetStatusCode()}, []any{0, w.inst.ID, 204})
	whole, _, err := w.asApp.Apps.GetHookDelivery(ctx, failed.GetID())
	w.ok(err)
	var event github.IssuesEvent
	w.ok(json.Unmarshal(*whole.Request.RawPayload, &event))
	w.equal([]any{event.Issue.GetNumber(), event.Repo.GetID()}, []any{2, failed.GetRepositoryID()})

	w.app.SetFate(func(forge.Delivery) forge.Fate { return forge.Lose })
	_, _, err = w.asApp.Apps.RedeliverHookDelivery(ctx, failed.GetID())
	w.equal(errors.As(err, new(*github.AcceptedError)), true)
	w.equal(live.issues(), []int{1, 2})
	again := w.app.Deliveries()[3]
	w.equal([]any{again.GUID, again.Redelivery, again.ID > failed.GetID(), again.Repo}, []any{failed.GetGUID(), true, true, "acme/app"})

	page, response, err = w.asApp.Apps.ListHookDeliveries(ctx, &github.ListCursorOptions{PerPage: 2, Cursor: response.Cursor})
	w.ok(err)
	w.equal([]any{len(page), page[0].GetEvent(), response.Cursor}, []any{1, "installation", ""})
}

func TestCleanupEndsADelivery(t *testing.T) {
	arrived := make(chan struct{})
	stuck := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		_, _ = io.Copy(io.Discard, req.Body) // or the server would not notice the sender leave
		close(arrived)
		<-req.Context().Done()
	}))
	defer stuck.Close()
	var began time.Time
	t.Run("forge", func(t *testing.T) {
		app := forge.New(t).CreateApp("looptick")
		app.SetWebhook(stuck.URL)
		app.Install("acme").Suspend()
		<-arrived
		began = time.Now()
	})
	if took := time.Since(began); took > 5*time.Second {
		t.Errorf("the cleanup waited %v for a webhook", took)
	}
}
