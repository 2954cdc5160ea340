package released_test

import (
	"bytes"
	"strings"
	"testing"
)

// What format 1 had when it was released, by the names in the log. These lists
// do not follow the code, since a name that the code has lost must still be read.
const (
	eventTypes = `
		accepted adopted armed base_checked base_moved changed claimed commanded comment_claimed comment_posted continued
		convened deferred delivered directed dropped ended evaluated executed faulted forced gated handed interrupted
		issue_claimed issue_opened issue_released lost mirrored moved noted ordered paused proposed recalled replanned reported
		requested resumed returned reviewed round_began round_ended seeded settled spawned started suspended tallied taught
		verified woken`
	// An agent has the same keys wherever it stands, so they are listed once.
	definitionKeys = `
		goal criteria context setup env agent agent.use agent.run agent.model agent.turns agent.effort agent.price
		agent.price.in agent.price.out agent.env agent.role next-agents verify verify.name verify.timeout verify.every
		verify.quiet verify.dir verify.run verify.pass-exit verify.report verify.tolerate-base verify.metric verify.metric.goal
		verify.metric.target verify.metric.min-gain verify.metric.min-gain.amount verify.metric.min-gain.percent
		verify.metric.samples verify.metric.pattern verify.file verify.url verify.serve verify.github verify.at-most verify.ci
		verify.judge verify.agent verify.images verify.min-score verify.manual when-green protect only allow hide limits
		limits.attempts limits.stall limits.errors limits.cost limits.attempt-cost limits.tokens limits.time limits.attempt-time
		limits.then escalate escalate.on-regression escalate.after escalate.assign escalate.labels escalate.council on
		on.schedule on.schedule.cron on.schedule.timezone on.push on.push.branches on.push.paths on.labels stages stages.name
		stages.gate stages.agent condense condense.every supervise supervise.mode supervise.width supervise.rounds
		supervise.agent supervise.gate learn lessons`
	works = `
		verify attempt assess analyze plan reflect revise condense council synthesis lessons round-plan round-reflect supervise`
	ledgerKeys = `v writes app daily comments loops board bookings`
)

func TestTheLogsCoverTheFormat(t *testing.T) {
	types, keys, claimed := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, file := range files(t, logs) {
		for line := range bytes.Lines(read(t, file)) {
			event := decode[struct {
				Type    string
				Payload map[string]any
			}](t, line)
			types[event.Type] = true
			collect(keys, "", event.Payload["definition"])
			if event.Type == "claimed" {
				claimed[event.Payload["work"].(string)] = true
			}
		}
	}
	if n := len(strings.Fields(eventTypes)); n != 52 {
		t.Errorf("%d event types are listed, but the format had 52", n)
	}
	expect(t, "event type", eventTypes, types)
	expect(t, "definition key", definitionKeys, keys)
	expect(t, "kind of work", works, claimed)
}

func TestTheLedgersCoverTheFormat(t *testing.T) {
	keys := map[string]bool{}
	for _, file := range files(t, ledgers) {
		collect(keys, "", decode[any](t, read(t, file)))
	}
	expect(t, "ledger key", ledgerKeys, keys)
}

// collect adds the dotted path of every key within a JSON value.
func collect(paths map[string]bool, prefix string, value any) {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			collect(paths, prefix, item)
		}
	case map[string]any:
		for key, item := range v {
			paths[prefix+key] = true
			if key == "agent" || key == "next-agents" || key == "council" {
				collect(paths, "agent.", item)
			} else {
				collect(paths, prefix+key+".", item)
			}
		}
	}
}

func expect(t *testing.T, kind, names string, found map[string]bool) {
	t.Helper()
	for name := range strings.FieldsSeq(names) {
		if !found[name] {
			t.Errorf("nothing stored has the %s %s", kind, name)
		}
	}
}
