package ghapi

import (
	"context"
	"errors"
	"net/http"

	gh "github.com/google/go-github/v66/github"
)

// variables are those of all our GraphQL operations. Each sets the ones that it declares.
type variables struct {
	Owner    string `json:"owner,omitempty"`
	Name     string `json:"name,omitempty"`
	Number   int    `json:"number,omitempty"`
	ID       string `json:"id,omitempty"`
	Body     string `json:"body,omitempty"`
	Threads  string `json:"threads,omitempty"`
	Reviews  string `json:"reviews,omitempty"`
	Comments string `json:"comments,omitempty"`
}

// A connection is one page of a list.
type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// graphQL runs an operation, and decodes its data into what data points to, if anything.
func graphQL(ctx context.Context, api *gh.Client, operation string, vars variables, data any) error {
	// The address is /graphql on GitHub, and /api/graphql beside /api/v3 on GitHub Enterprise Server.
	req, err := api.NewRequest(http.MethodPost, "../graphql", struct {
		Query     string    `json:"query"`
		Variables variables `json:"variables"`
	}{operation, vars})
	if err != nil {
		return err
	}
	reply := struct {
		Data   any
		Errors []struct{ Type, Message string }
	}{Data: data}
	if _, err = api.Do(ctx, req, &reply); err != nil || len(reply.Errors) == 0 {
		return err
	}
	switch first := reply.Errors[0]; first.Type {
	case "NOT_FOUND":
		return ErrNotFound
	case "FORBIDDEN":
		return &SetupError{"GitHub refuses (" + first.Message + "); do it yourself, and give the token write permission on contents and pull requests"}
	default:
		return errors.New(first.Message)
	}
}
