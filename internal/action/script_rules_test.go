package action_test

import (
	"strings"

	"github.com/looptick/looptick/internal/testing/forge"
)

func ruleCommands() map[string]command {
	return map[string]command{
		"ruleset": plain(func(w *world, c call) {
			bypass := c.String("bypass", "", "")
			args := c.args(2)
			w.repo.AddRuleset(forge.Ruleset{Branches: args[0], Rules: args[1:], Bypass: strings.Fields(*bypass)})
		}),
		"enqueue": plain(func(w *world, c call) { c.Setenv("QUEUED", w.repo.Enqueue(w.target(c), writer)) }),
	}
}
