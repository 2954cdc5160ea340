package spec

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// Each makes a definition a campaign, which has a run for each item. Exactly one of Files, Run and Issues lists those.
type Each struct {
	Files  Globs  `json:"files,omitempty"`
	Run    string `json:"run,omitempty"`
	Issues string `json:"issues,omitempty"`

	Parallel int `json:"parallel"` // items at work at once
	Batch    int `json:"batch"`    // items in one pull request
	Open     int `json:"open"`     // pull requests open at once
	Cost     USD `json:"cost"`     // for the whole campaign
}

// DefaultEach has the values that `each` need not give.
func DefaultEach() Each { return Each{Parallel: 4, Batch: 10, Open: 3, Cost: 100} }

// These bound the keys of `each`.
const (
	maxParallel = 20
	maxBatch    = 100
	MaxOpen     = 20
)

// ItemMark stands for the item in goal, criteria, only, allow and context.
const ItemMark = "{item}"

// IsCampaign reports whether the definition has `each`.
func (d Definition) IsCampaign() bool { return d.Each.Parallel > 0 }

// ForItem returns the definition of one item's run.
func (d Definition) ForItem(item string) Definition {
	put := func(texts []string, value string) (all []string) {
		for _, text := range texts {
			all = append(all, strings.ReplaceAll(text, ItemMark, value))
		}
		return all
	}
	if !strings.Contains(d.Goal, ItemMark) && d.Each.Issues == "" {
		d.Goal = ItemMark + ": " + d.Goal
	}
	file := path.Clean(item)
	d.Goal, d.Criteria = strings.ReplaceAll(d.Goal, ItemMark, item), put(d.Criteria, item)
	// A file that is the only one that may change is the work, even if it is a test.
	if len(d.Each.Files) > 0 && slices.Equal(d.Only, Globs{ItemMark}) && !d.Protect.Match(file) && !strings.HasPrefix(strings.ToLower(file), ".github/") {
		d.Allow = slices.Concat(d.Allow, d.Only)
	}
	pattern := Exactly([]string{file})[0]
	d.Only, d.Allow, d.Context = put(d.Only, pattern), put(d.Allow, pattern), put(d.Context, file)
	d.Each, d.On, d.PullRequest = Each{}, Triggers{}, PullRequest{}
	d.Escalate = Escalate{OnRegression: d.Escalate.OnRegression, After: d.Escalate.After}
	return d
}

func (d *decoder) each(n *node) Each {
	e := DefaultEach()
	known := d.object(n, "each", []key{
		{"files", func(n *node) { e.Files = each(n, d.glob) }},
		{"run", func(n *node) { e.Run = d.command(n) }},
		{"issues", func(n *node) { e.Issues = d.text(n) }},
		{"parallel", func(n *node) { e.Parallel = d.integer(n, 1, maxParallel) }},
		{"batch", func(n *node) { e.Batch = d.integer(n, 1, maxBatch) }},
		{"open", func(n *node) { e.Open = d.integer(n, 1, MaxOpen) }},
		{"cost", func(n *node) { e.Cost = d.money(n) }},
	})
	sources := slices.DeleteFunc([]string{"files", "run", "issues"}, func(key string) bool { return !n.has(key) })
	if known && len(sources) != 1 {
		d.fail(n, `each needs exactly one of files, run and issues, as in: each: {files: "src/**/*.py"}`)
	} else if known && n.has("files") && len(e.Files) == 0 {
		d.fail(n, "each.files has no pattern; give one")
	}
	return e
}

// withEach fills in the defaults of a campaign over issues, for which the checks were not written.
func (d Definition) withEach() Definition {
	if d.Each.Issues != "" {
		return d.WithGoal(cmp.Or(d.Goal, IssueGoal))
	}
	return d
}

var itemInCommand = lazyregexp.MustCompile(`(^|[^$])\{item\}`)

func (d Definition) campaignContradiction() error {
	if !d.IsCampaign() {
		return nil
	}
	commands := d.Commands()
	if i := slices.IndexFunc(commands, itemInCommand.MatchString); i >= 0 {
		return fmt.Errorf(`{item} is not put into a command, as a name could then be run; write "$LOOPTICK_ITEM" in %q`, Headline(commands[i], 60))
	}
	if slices.ContainsFunc(d.Setup, func(command string) bool { return strings.Contains(command, "LOOPTICK_ITEM") }) {
		return errors.New("one run of setup serves many items, so it gets no LOOPTICK_ITEM; move that command into a check")
	}
	for _, clash := range []struct {
		has  bool
		what string
	}{
		{d.Supervises(), "`supervise`"}, {d.Keep, "`keep`; a second loop with on.pull-requests can keep them by their label"}, {d.Learn, "`learn`"},
		{d.WhenGreen == GreenWatch, "`when-green: watch`"}, {d.OpenEnded(), "a metric with no target"}, {len(d.Escalate.Council) > 0, "a council"},
		{d.Has(KindManual), "a `manual` check"}, {slices.ContainsFunc(d.Stages, func(s Stage) bool { return s.Gate }), "a stage's `gate`"},
		{d.On.CIFailure != nil || d.On.PullRequests != nil, "on.ci-failure or on.pull-requests"},
	} {
		if clash.has {
			return errors.New("an item's run ends by itself, and asks nobody, so remove either `each` or " + clash.what)
		}
	}
	return nil
}

func eachSchema() *jsonschema.Schema {
	return objectOf(
		property{"files", "Each tracked file that matches is an item.", listOf(anyText)},
		property{"run", "Each line that this command prints is an item.", anyText()},
		property{"issues", "Each open issue that this search finds is an item.", anyText()},
		property{"parallel", "Items at work at once; 4 by default.", between("integer", 1, maxParallel)},
		property{"batch", "Items in one pull request; 10 by default.", between("integer", 1, maxBatch)},
		property{"open", "Pull requests open at once; 3 by default.", between("integer", 1, MaxOpen)},
		property{"cost", "Dollars for the whole campaign; 100 by default.", anAmount()},
	)
}
