package command

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/engine/store"
)

// Today returns a run's definition as it would be if the run started now.
type Today func(loop.State) (spec.Definition, error)

// Set changes a live run. text is "KEY VALUE" for a limit, "agent NAME", or "definition".
func (svc Service) Set(ctx context.Context, at loop.Address, by Sender, text string, today Today) (loop.State, error) {
	key, value := setting(text)
	return svc.update(ctx, at, by, func(c *store.Change) (loop.Payload, error) {
		if err := requireDefinition(c.State); err != nil {
			return nil, err
		}
		switch {
		case key == "definition" && value == "":
			return svc.redefine(c.State, by, today)
		case key == "definition", value == "":
			return nil, refuse("set takes a limit and its value, as in `set cost 20`, or `agent` and a name, or the word `definition` alone")
		case key == "agent":
			return setAgent(c.State, by, value)
		default:
			return setLimit(c.State, by, strings.TrimPrefix(key, "limits."), value)
		}
	})
}

// setting reads "KEY VALUE", "KEY=VALUE" or "KEY: VALUE".
func setting(text string) (key, value string) {
	between := func(r rune) bool { return r == '=' || r == ':' || unicode.IsSpace(r) }
	words := strings.FieldsFunc(text, between)
	if len(words) == 0 {
		return "", ""
	}
	key = strings.ToLower(words[0])
	if key == "agent" {
		// An agent's command line may itself contain "=" or ":".
		_, rest, _ := strings.Cut(text, words[0])
		return key, strings.TrimSpace(strings.TrimLeftFunc(rest, between))
	}
	return key, strings.Join(words[1:], " ")
}

func setAgent(s loop.State, by Sender, name string) (loop.Payload, error) {
	event, err := s.HandTo(by.Name, name)
	if err != nil {
		return nil, Refusal(err.Error())
	}
	return event, nil
}

func setLimit(s loop.State, by Sender, key, value string) (_ loop.Payload, err error) {
	after := s.Def
	if after.Limits, err = after.Limits.With(key, value); err != nil {
		return nil, Refusal(err.Error())
	}
	return loop.Changed{By: by.Name, Key: key, Before: s.Def, After: after}, nil
}

func (svc Service) redefine(s loop.State, by Sender, today Today) (loop.Payload, error) {
	after, err := today(s)
	if err != nil {
		return nil, err
	}
	after, err = svc.Vet(after, s.Base)
	switch after = s.ForTask(after); {
	case err != nil:
		return nil, err
	case after.IsCampaign() != s.IsCampaign():
		return nil, refuse("`each` cannot be added to a live run, or taken from it; `retry` starts a new one")
	case !slices.Equal(after.Each.Files, s.Def.Each.Files) || after.Each.Run != s.Def.Each.Run || after.Each.Issues != s.Def.Each.Issues:
		return nil, refuse("`each` now lists other items; `retry` starts over with those")
	case s.IsCampaign() && (len(s.Children.List) > 0 || s.Campaign.Batch != nil) && !sameRules(s.Def, after):
		return nil, refuse("the checks or the guard have changed, and some items' work has met only the old ones; say it again once that is delivered, or `retry`")
	case after.Tolerant() && s.Origin.Upstream == "" && !s.BetweenTasks():
		return nil, refuse("`tolerate` cannot be added to a live run; `retry` starts a new one with it")
	case s.Lease != nil && !s.Def.JudgesAs(after):
		return nil, refuse("the checks have changed, and a tick is at work by the old ones; `pause` the run, and try again when the tick is over")
	}
	return loop.Changed{By: by.Name, Key: "definition", Before: s.Def, After: after}, nil
}
