package advise

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/setup/scaffold"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
	"github.com/looptick/looptick/internal/sys/workflow"
	"github.com/looptick/looptick/internal/view"
)

// These limits bound what Prospect reads and shows.
const (
	MostRuns       = 200
	lookBack       = 90 * 24 * time.Hour
	minOccurrences = 3 // how often work must recur to be a chore
	maxChores      = 5
	maxEvidence    = 5
)

// A History holds a repository's past runs and failed workflow runs.
type History struct {
	Now      time.Time
	Runs     []loop.State
	Failures []ghapi.FailedRun
	// Unread is the error from listing the failures on GitHub, if there was one.
	Unread error
	Files  fs.FS
}

// A Chore is work that recurs, with a definition for it.
type Chore struct {
	Name     string   `json:"name"`
	Summary  string   `json:"summary"`
	Count    int      `json:"count"`
	Evidence []string `json:"evidence"` // the latest
	Config   string   `json:"config"`
	Note     string   `json:"note,omitempty"`

	def spec.Definition
}

// Prospects are the chores that no definition covers, the most frequent first.
type Prospects struct {
	Chores   []Chore  `json:"chores"`
	Runs     int      `json:"runs"`
	Failures int      `json:"failed_workflow_runs"`
	Notes    []string `json:"notes,omitempty"`
}

// Prospect finds chores, by rule alone.
func (a Adviser) Prospect(h History, repo Repository) Prospects {
	runs := slices.DeleteFunc(slices.Clone(h.Runs), func(s loop.State) bool { return h.Now.Sub(s.Began) > lookBack })
	failures := slices.DeleteFunc(slices.Clone(h.Failures), func(f ghapi.FailedRun) bool { return h.Now.Sub(f.Began) > lookBack })
	p := Prospects{Chores: []Chore{}, Runs: len(runs), Failures: len(failures)}
	if h.Unread != nil {
		p.Notes = []string{"No workflow runs were read: " + a.Clean(h.Unread.Error(), 400) + "."}
	}
	byGoal, rest := repeatedGoals(adHocRuns(runs, repo), repo)
	chores := slices.Concat(byGoal, repeatedChecks(rest, repo), failingWorkflows(failures, h.Files, repo))
	slices.SortStableFunc(chores, func(a, b Chore) int { return b.Count - a.Count })
	taken := slices.Collect(maps.Keys(repo.Loops))
	rarer := 0
	for _, c := range chores {
		var err error
		if c.Config, _, err = a.finish(c.def, Pins{}); err != nil {
			continue
		} else if len(p.Chores) == maxChores {
			rarer++
			continue
		}
		c.Name = freeName(c.Name, taken)
		c.Summary, c.Evidence = a.Clean(c.Summary, 400), a.cleanAll(c.Evidence[:min(len(c.Evidence), maxEvidence)])
		p.Chores, taken = append(p.Chores, c), append(taken, c.Name)
	}
	if rarer > 0 {
		p.Notes = append(p.Notes, "Not shown: "+view.Count(rarer, "rarer chore")+".")
	}
	return p
}

// adHocRuns returns the runs whose goal a person had to type, newest first. Several runs on one pull
// request or issue count once.
func adHocRuns(runs []loop.State, repo Repository) []loop.State {
	slices.SortFunc(runs, func(a, b loop.State) int { return b.Began.Compare(a.Began) })
	seen := map[int]bool{}
	return slices.DeleteFunc(runs, func(s loop.State) bool {
		_, defined := repo.Loops[s.Origin.Name]
		thread := s.Origin.Thread()
		if defined && !s.Origin.Typed || s.Baseline == nil || s.Phase() == loop.Cancelled || thread != 0 && seen[thread] {
			return true
		}
		seen[thread] = true
		return false
	})
}

var (
	letters = lazyregexp.MustCompile(`\pL+`)
	fillers = strings.Fields("a an the to of in on for and or it its this that all our please again so is are with")
)

// keywords returns the distinct words of a goal, without filler words.
func keywords(goal string) (kept []string) {
	for _, word := range letters.FindAllString(strings.ToLower(goal), 60) {
		if !slices.Contains(fillers, word) && !slices.Contains(kept, word) {
			kept = append(kept, word)
		}
	}
	return kept
}

// alike reports whether two goals share two thirds of their words.
func alike(a, b string) bool {
	ours, theirs, shared := keywords(a), keywords(b), 0
	for _, word := range ours {
		if slices.ContainsFunc(theirs, func(other string) bool { return strings.TrimSuffix(word, "s") == strings.TrimSuffix(other, "s") }) {
			shared++
		}
	}
	return shared > 0 && 3*shared >= 2*(len(ours)+len(theirs)-shared)
}

func (r Repository) defines(covers func(spec.Definition) bool) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.Loops)), covers)
}

func cite(runs []loop.State) (evidence []string) {
	for _, s := range runs {
		evidence = append(evidence, fmt.Sprintf("`%s` on %s, %s: %s", s.Name(), s.Began.UTC().Format(time.DateOnly), s.Phase(), spec.Headline(s.Def.Goal, 80)))
	}
	return evidence
}

// repeatedGoals returns a chore for each goal that people keep giving, and the runs that belong to no
// such goal.
func repeatedGoals(runs []loop.State, repo Repository) (chores []Chore, rest []loop.State) {
	var groups [][]loop.State
	for _, s := range runs {
		if s.Def.Goal == spec.IssueGoal {
			rest = append(rest, s)
		} else if i := slices.IndexFunc(groups, func(g []loop.State) bool { return alike(g[0].Def.Goal, s.Def.Goal) }); i >= 0 {
			groups[i] = append(groups[i], s)
		} else {
			groups = append(groups, []loop.State{s})
		}
	}
	for _, group := range groups {
		def := group[0].Def
		if len(group) < minOccurrences {
			rest = append(rest, group...)
		} else if !repo.defines(func(d spec.Definition) bool { return alike(d.Goal, def.Goal) }) {
			def.On = triggers(def.Goal)
			chores = append(chores, Chore{
				Name: def.Goal, Summary: fmt.Sprintf("Much the same goal was given %d times.", len(group)), Count: len(group), Evidence: cite(group), def: def,
			})
		}
	}
	slices.SortStableFunc(rest, func(a, b loop.State) int { return b.Began.Compare(a.Began) })
	return chores, rest
}

// repeatedChecks returns a chore for each command that was failing at the start of several runs.
func repeatedChecks(runs []loop.State, repo Repository) (chores []Chore) {
	red := map[string][]loop.State{}
	for _, s := range runs {
		for _, c := range s.Def.Checks(spec.KindRun) {
			if !c.Quiet && c.Metric == nil && s.Baseline.Result(c.Name).Status == verdict.Failed && !slices.ContainsFunc(red[c.Run], func(o loop.State) bool { return o.Name() == s.Name() }) {
				red[c.Run] = append(red[c.Run], s)
			}
		}
	}
	for _, command := range slices.Sorted(maps.Keys(red)) {
		group, shown := red[command], spec.Headline(command, 80)
		if len(group) < minOccurrences || repo.defines(func(d spec.Definition) bool {
			return slices.ContainsFunc(d.Verify, func(c spec.Check) bool { return c.Run == command })
		}) {
			continue
		}
		def := group[0].Def
		def.Goal, def.Criteria, def.Context = fmt.Sprintf("Make `%s` pass. Fix the cause of each failure.", shown), nil, nil
		def.Verify, def.WhenGreen, def.On = def.Checks(spec.KindRun), "", spec.Triggers{Push: &spec.Push{}}
		chores = append(chores, Chore{
			Name: "fix " + shown, Summary: fmt.Sprintf("`%s` was failing at the start of %d runs.", shown, len(group)), Count: len(group), Evidence: cite(group), def: def,
		})
	}
	return chores
}

// failingWorkflows finds the repository's own workflows that fail on one commit after another.
func failingWorkflows(failures []ghapi.FailedRun, files fs.FS, repo Repository) (chores []Chore) {
	failed := map[string][]ghapi.FailedRun{}
	for _, f := range failures {
		// A schedule can fail night after night on one commit.
		again := f.Event != "schedule" && slices.ContainsFunc(failed[f.Workflow], func(o ghapi.FailedRun) bool { return o.Commit == f.Commit })
		if ours := strings.HasPrefix(f.Branch, "looptick/") || strings.HasPrefix(f.Branch, "looptick-"); !again && !ours {
			failed[f.Workflow] = append(failed[f.Workflow], f)
		}
	}
	for _, filePath := range slices.Sorted(maps.Keys(failed)) {
		group, file := failed[filePath], path.Base(filePath)
		if len(group) < minOccurrences || path.Dir(filePath) != workflow.Dir {
			continue
		}
		text, err := fs.ReadFile(files, filePath)
		if err != nil || scaffold.RunsLooptick(text) || repo.defines(func(d spec.Definition) bool { return coversWorkflow(d, file, string(text)) }) {
			continue
		}
		name, _ := spec.NameOf(file)
		c := Chore{Name: "fix " + name, Summary: fmt.Sprintf("The workflow `%s` failed %d times.", file, len(group)), Count: len(group), def: spec.Blank()}
		c.def.Goal, c.def.Agent = fmt.Sprintf("Make the workflow %s pass. Fix the cause of each failure.", file), repo.agent()
		c.def.Setup, _ = repo.commands()
		c.def.Verify = []spec.Check{{CI: file}}
		if !workflow.Startable(text) {
			c.Note = fmt.Sprintf("First add `workflow_dispatch` under `on` in `%s`, so that the check can start it.", filePath)
		}
		for _, f := range group {
			c.Evidence = append(c.Evidence, fmt.Sprintf("%s on %s, for %s: `%s`", f.Event, f.Began.UTC().Format(time.DateOnly), view.Short(f.Commit), f.URL))
		}
		chores = append(chores, c)
	}
	return chores
}

// coversWorkflow reports whether a loop already covers a workflow: it has the workflow as a check, or
// it has a trigger and runs one of the workflow's commands.
func coversWorkflow(def spec.Definition, file, workflow string) bool {
	triggered := def.On.Push != nil || len(def.On.Schedule) > 0
	return slices.ContainsFunc(def.Verify, func(c spec.Check) bool {
		return c.CI == file || triggered && def.WhenGreen != spec.GreenWork && c.Run != "" && strings.Contains(workflow, c.Run)
	})
}

// freeName derives a loop's name from the first words of a text, and numbers it if the name is taken.
func freeName(text string, taken []string) string {
	words := slices.DeleteFunc(keywords(text), func(word string) bool { return len(word) > 15 || spec.CheckID(word) != nil })
	stem := cmp.Or(strings.Join(words[:min(len(words), 3)], "-"), "chore")
	if !strings.Contains(stem, "-") {
		stem += "-loop" // a single word could be mistaken for a /loop command
	}
	name := stem
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// Sheet shows the chores to a person.
func (p Prospects) Sheet() *view.Sheet {
	s := new(view.Sheet)
	read := fmt.Sprintf("%s and %s of the last %d days", view.Count(p.Runs, "run"), view.Count(p.Failures, "failed workflow run"), lookBack/(24*time.Hour))
	if len(p.Chores) == 0 {
		s.Say("No recurring chore lacks a definition, going by " + read + ".")
	} else {
		s.Say(fmt.Sprintf("Found %s with no definition, in %s. Nothing was written or started.", view.Count(len(p.Chores), "recurring chore"), read))
	}
	for _, c := range p.Chores {
		s.Heading(fmt.Sprintf("`%s/%s.yml`", spec.Dir, c.Name))
		s.List(c.Summary, c.Evidence)
		s.File(c.Config)
		s.Say(c.Note)
	}
	return Consultation{Notes: p.Notes}.show(s)
}
