package mcp

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/mcp/session"
)

// heartbeat is how often the latest progress is repeated, because a host may abandon a silent call.
const heartbeat = 15 * time.Second

// withProgress adapts a long-running method to a tool, and sends its progress to a host that asked for
// it.
func withProgress(run func(*session.Session, context.Context, session.RunRequest, session.Progress) (session.RunResult, error)) func(call, session.RunRequest) (session.RunResult, error) {
	return func(c call, in session.RunRequest) (session.RunResult, error) {
		if c.req.Params.GetProgressToken() == nil {
			return run(c.loops, c.ctx, in, func(string) {})
		}
		messages := make(chan string)
		var relaying sync.WaitGroup
		relaying.Go(func() { c.relay(messages) })
		defer relaying.Wait()
		defer close(messages)
		return run(c.loops, c.ctx, in, func(message string) { messages <- message })
	}
}

// relay sends each message to the host, and repeats the latest at each heartbeat, until messages is
// closed.
func (c call) relay(messages <-chan string) {
	said := sdk.ProgressNotificationParams{ProgressToken: c.req.Params.GetProgressToken()}
	for {
		select {
		case message, open := <-messages:
			if !open {
				return
			}
			said.Message = message
		case <-time.After(heartbeat):
		}
		said.Progress++
		_ = c.req.Session.NotifyProgress(c.ctx, new(said)) // if the host has disconnected, the call is cancelled anyway
	}
}
