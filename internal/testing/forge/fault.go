package forge

import (
	"net/http"
	"strconv"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

// Fault is how requests or pushes are to fail. A fault or a hook that nothing
// has met by the end of the test fails it, since the test then proved nothing.
type Fault struct {
	// Status is the HTTP status to answer with.
	Status int
	// Times is how many in a row fail; zero means one.
	Times int
	// Applied carries out the write first, so that only the reply is lost.
	Applied bool
	// RetryAfter makes a 403 or 429 from the REST API a secondary rate limit.
	RetryAfter time.Duration

	workflowTimeout, commitRefs bool
}

// trap is a fault, or a hook, waiting for requests.
type trap struct {
	pattern string
	fault   Fault
	hook    func()
	sprung  int
}

// Fail fails the next REST requests that match a pattern, such as
// "POST /repos/*/*/issues/*/comments" or "* /**". A star matches within a
// segment and two match across segments. The query is not matched.
func (f *Forge) Fail(pattern string, fault Fault) { f.set(&trap{pattern: pattern, fault: fault}) }

// Before calls hook once, just before the next REST request that matches a
// pattern as for Fail. The request waits for it, and it may use the forge.
func (f *Forge) Before(pattern string, hook func()) { f.set(&trap{pattern: pattern, hook: hook}) }

// FailPush fails the next pushes to the repository.
func (r *Repo) FailPush(fault Fault) { r.f.Fail(r.pushTarget(), fault) }

// BeforePush calls hook once, when the next push has read the refs and is about
// to update them. The hook may call BeforePush again to meet the push after.
func (r *Repo) BeforePush(hook func()) { r.f.Before(r.pushTarget(), hook) }

// TimeOutWorkflowCheck refuses the next pushes as GitHub does when its search
// for changed workflow files takes too long.
func (r *Repo) TimeOutWorkflowCheck(times int) {
	r.FailPush(Fault{Times: times, workflowTimeout: true})
}

// pushTarget has no " /" in it, so no pattern for requests matches it.
func (r *Repo) pushTarget() string { return "a push to " + r.FullName }

func (f *Forge) set(t *trap) {
	defer f.lock()()
	f.traps = append(f.traps, t)
}

// spring runs the hooks that wait for a request and returns its fault, if any.
// The caller must not hold the lock.
func (f *Forge) spring(target string) Fault {
	hooks, fault := f.take(target)
	for _, hook := range hooks {
		hook()
	}
	return fault
}

func (f *Forge) take(target string) (hooks []func(), fault Fault) {
	defer f.lock()()
	for _, t := range f.traps {
		if t.sprung >= max(t.fault.Times, 1) || !doublestar.MatchUnvalidated(t.pattern, target) {
			continue
		}
		switch {
		case t.hook != nil:
			hooks = append(hooks, t.hook)
		case fault == Fault{}:
			fault = t.fault
		default:
			continue // a later fault waits its turn
		}
		t.sprung++
	}
	return hooks, fault
}

func (f *Forge) reportIdleTraps() {
	defer f.lock()()
	for _, t := range f.traps {
		if t.sprung == 0 {
			f.t.Errorf("forge: a fault or hook waited for %q, which never came", t.pattern)
		}
	}
}

func (fault Fault) reply(h http.Header) reply {
	if fault.RetryAfter == 0 {
		return refuse(fault.Status, http.StatusText(fault.Status))
	}
	h.Set("Retry-After", strconv.Itoa(int((fault.RetryAfter+time.Second-1)/time.Second)))
	return reply{fault.Status, problem{
		Message: "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
		Docs:    docsURL + "/overview/rate-limits-for-the-rest-api#about-secondary-rate-limits",
	}}
}
