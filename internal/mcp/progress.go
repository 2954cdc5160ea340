package mcp

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/coordinate"
)

// heartbeat is how often the latest progress is repeated, as a host may give up a call that is silent.
const heartbeat = 15 * time.Second

// driven makes the body of a tool that takes long, and tells a host that asked how it is going.
func driven(run func(*coordinate.Coordinator, context.Context, coordinate.Drive, coordinate.Progress) (coordinate.Ran, error)) func(call, coordinate.Drive) (coordinate.Ran, error) {
	return func(c call, in coordinate.Drive) (coordinate.Ran, error) {
		token := c.req.Params.GetProgressToken()
		if token == nil {
			return run(c.loops, c.ctx, in, func(string) {})
		}
		news := make(chan string)
		var teller sync.WaitGroup
		teller.Go(func() {
			said := sdk.ProgressNotificationParams{ProgressToken: token}
			for open := true; ; {
				select {
				case said.Message, open = <-news:
				case <-time.After(heartbeat):
				}
				if said.Progress++; !open {
					return
				}
				_ = c.req.Session.NotifyProgress(c.ctx, new(said)) // a host that has gone cancels the call
			}
		})
		defer teller.Wait()
		defer close(news)
		return run(c.loops, c.ctx, in, func(message string) { news <- message })
	}
}
