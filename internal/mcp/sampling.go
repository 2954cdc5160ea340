package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/core/verdict"
)

// These limits apply to one sampling request. The time is long, because a host may wait for a person's approval.
const (
	sampleTokens = 4000
	sampleTime   = 10 * time.Minute
)

// A sampler asks the host's own model. Sampling reports no cost, so each answer counts as a call of
// unknown cost.
type sampler struct{ host *sdk.ServerSession }

//nolint:staticcheck // sampling is deprecated only in versions of the protocol that we do not offer
func (s sampler) Ask(ctx context.Context, prompt string) (string, verdict.Spend, error) {
	ctx, cancel := context.WithTimeout(ctx, sampleTime)
	defer cancel()
	r, err := s.host.CreateMessage(ctx, &sdk.CreateMessageParams{
		MaxTokens: sampleTokens, Messages: []*sdk.SamplingMessage{{Role: "user", Content: &sdk.TextContent{Text: prompt}}},
	})
	if err != nil {
		return "", verdict.Spend{}, fmt.Errorf("the host's sampling failed: %w", err)
	}
	text, ok := r.Content.(*sdk.TextContent)
	if !ok {
		return "", verdict.Spend{Unknown: 1}, errors.New("the host's sampling gave no text")
	}
	return text.Text, verdict.Spend{Unknown: 1}, nil
}

// sampling returns the host's model, if it offers one.
func (s *Server) sampling() advise.Model {
	host := s.host.Load()
	if p := host.InitializeParams(); p == nil || p.Capabilities == nil || p.Capabilities.Sampling == nil { //nolint:staticcheck // see sampler
		return nil
	}
	return sampler{host}
}
