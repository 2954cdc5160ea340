package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/workspace"
)

const (
	answerWithin = 10 * time.Second
	probeEvery   = 100 * time.Millisecond
)

// url passes on a 2xx response. If the check has its own server, url starts it, waits for it and stops it.
func (co Checkout) url(ctx context.Context, c spec.Check) (verdict.Result, error) {
	limited, cancel := context.WithTimeout(ctx, c.Timeout.Std())
	defer cancel()
	reply := fetch(limited, c.URL)
	out := output.New(co.Secrets.Redact)
	switch {
	case c.Serve == "":
	case reply.status != 0:
		reply = answer{cause: "something else already answers at that address, so it cannot speak for this commit; stop it, or use another port"}
	default:
		var err error
		if reply, err = co.serve(limited, c, out); err != nil {
			return verdict.Result{}, err
		}
	}
	if reply.cause == "" {
		return passed(c), context.Cause(ctx)
	}
	_, _ = io.WriteString(out, reply.body)
	return co.Failure(c, reply.cause, out), context.Cause(ctx)
}

func (co Checkout) serve(ctx context.Context, c spec.Check, out io.Writer) (reply answer, err error) {
	serving, stop := context.WithCancel(ctx)
	var exit sandbox.Exit
	var runErr error
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		exit, runErr = co.Box.Run(serving, sandbox.Command{Args: workspace.ShellArgs(c.Serve), Dir: filepath.Join(co.Dir, c.Dir), Env: co.Env, Stdout: out, Stderr: out})
	}()
	defer func() {
		stop()
		<-ended
	}()
	var firstAnswer time.Time
	for {
		select {
		case <-ended:
			if ctx.Err() != nil {
				return answer{cause: fmt.Sprintf("the server was not ready within %s", c.Timeout)}, nil
			}
			return answer{cause: fmt.Sprintf("serve ended (exit %d) before the address answered; it must stay in the foreground", exit.Code)}, runErr
		case <-time.After(probeEvery):
		}
		if reply = fetch(ctx, c.URL); reply.status != 0 && firstAnswer.IsZero() {
			firstAnswer = time.Now()
		}
		// A server that is still starting may answer 503 for a while.
		warming := reply.status == http.StatusServiceUnavailable && time.Since(firstAnswer) < answerWithin
		if reply.slow || reply.status != 0 && !warming {
			return reply, nil
		}
	}
}

// An answer is the outcome of one request.
type answer struct {
	status int    // 0 if none came
	slow   bool   // it took too long
	cause  string // why it does not pass, or ""
	body   string
}

func fetch(ctx context.Context, address string) answer {
	request, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	req, err := http.NewRequestWithContext(request, http.MethodGet, address, nil)
	if err != nil {
		return answer{cause: err.Error()}
	}
	req.Close = true
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		// The agent wrote the server, so it must not be able to redirect looptick to another host.
		to, from := next.URL, req.URL
		if upgraded := to.Scheme == "https" && to.Host == from.Hostname(); to.Host != from.Host && !upgraded || len(via) >= 10 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	resp, err := client.Do(req)
	if errors.Is(err, context.DeadlineExceeded) {
		return answer{slow: ctx.Err() == nil, cause: "no answer in time"}
	} else if err != nil {
		return answer{cause: "no answer: " + errors.Unwrap(err).Error()}
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode/100 == 2 {
		return answer{status: resp.StatusCode}
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	return answer{status: resp.StatusCode, cause: fmt.Sprintf("HTTP %d", resp.StatusCode), body: string(body)}
}
