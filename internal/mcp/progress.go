package mcp

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/mcp/session"
)

// heartbeat is how often the latest progress is repeated, as a host may give up a call that is silent.
const heartbeat = 15 * time.Second

// withProgress makes the body of a tool that takes long, and tells a host that asked how it is going.
func withProgress(run func(*session.Session, context.Context, session.RunRequest, session.Progress) (session.RunResult, error)) func(call, session.RunRequest) (session.RunResult, error) {
	return func(c call, in session.RunRequest) (session.RunResult, error) {
		if c.req.Params.GetProgressToken() == nil {
			return run(c.loops, c.ctx, in, func(string) {})
		}
		news := make(chan string)
		var teller sync.WaitGroup
		teller.Go(func() { c.relay(news) })
		defer teller.Wait()
		defer close(news)
		return run(c.loops, c.ctx, in, func(message string) { news <- message })
	}
}

// relay passes each piece of news to the host, and repeats the latest at each heartbeat, until news is closed.
func (c call) relay(news <-chan string) {
	said := sdk.ProgressNotificationParams{ProgressToken: c.req.Params.GetProgressToken()}
	for {
		select {
		case message, open := <-news:
			if !open {
				return
			}
			said.Message = message
		case <-time.After(heartbeat):
		}
		said.Progress++
		_ = c.req.Session.NotifyProgress(c.ctx, new(said)) // a host that has gone cancels the call
	}
}
