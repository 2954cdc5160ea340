package action_test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/looptick/looptick/internal/engine/store"
	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/model"
)

const (
	anyMarker    = "<!-- looptick:"
	answerMarker = anyMarker + "answer:"
)

func (w *world) marked(number int, marker string) []forge.Comment {
	return slices.DeleteFunc(w.repo.Comments(number), func(c forge.Comment) bool { return !strings.HasPrefix(c.Body, marker) })
}

func (w *world) reports(number int) []forge.Comment {
	return slices.DeleteFunc(w.marked(number, anyMarker), func(c forge.Comment) bool { return strings.HasPrefix(c.Body, answerMarker) })
}

func (w *world) reactions(number int) (all []string) {
	for _, comment := range w.repo.Comments(number) {
		line, _, _ := strings.Cut(comment.Body, "\n")
		all = append(all, each(comment.Reactions, func(r forge.Reaction) string { return r.Content + " " + line })...)
	}
	return all
}

// describe shows an issue or a pull request as lines of "FIELD: VALUE", and then its body.
func describe(s forge.Snapshot) string {
	var out strings.Builder
	if s.Merged {
		s.State = "merged"
	} else if s.Draft && s.State == "open" {
		s.State = "draft"
	}
	for _, field := range [][2]string{
		{"number", strconv.Itoa(s.Number)}, {"title", s.Title}, {"author", s.Author}, {"state", s.State}, {"reason", s.StateReason},
		{"labels", strings.Join(s.Labels, ", ")}, {"assignees", strings.Join(s.Assignees, ", ")}, {"reviewers", strings.Join(s.Reviewers, ", ")}, {"head", s.Head}, {"base", s.Base},
	} {
		if field[1] != "" {
			fmt.Fprintf(&out, "%s: %s\n", field[0], field[1])
		}
	}
	return out.String() + "\n" + s.Body
}

// one describes the item that has a number, or the newest.
func one(c call, all []forge.Snapshot, number string) []string {
	all = slices.DeleteFunc(all, func(s forge.Snapshot) bool { return number != "" && s.Number != c.number(number) })
	if len(all) == 0 {
		c.Fatalf("there is no such issue or pull request")
	}
	return latest(each(all, describe))
}

func each[T any](items []T, show func(T) string) []string {
	shown := make([]string, len(items))
	for i, item := range items {
		shown[i] = show(item)
	}
	return shown
}

func bodies(comments []forge.Comment) []string {
	return each(comments, func(c forge.Comment) string { return c.Author + " wrote:\n" + c.Body })
}

func latest(items []string) []string { return items[max(0, len(items)-1):] }

// look returns the items of a subject, as testdata/README.md lists them.
func (w *world) look(c call, subject string) []string {
	name, argument, _ := strings.Cut(subject, ":")
	number := func() int { return c.number(cmp.Or(argument, strconv.Itoa(w.issue))) }
	if items, known := w.service.look(name); known {
		return items
	}
	if items, known := w.lookAtKeeping(name, number); known {
		return items
	}
	switch name {
	case "runs":
		return each(w.jobs, func(j *job) string { return j.run.Event })
	case "comments":
		return bodies(w.marked(number(), anyMarker))
	case "report":
		return latest(bodies(w.reports(number())))
	case "answer":
		return latest(bodies(w.marked(number(), answerMarker)))
	case "thread":
		return bodies(w.repo.Comments(number()))
	case "reactions":
		return w.reactions(number())
	case "issues":
		return each(w.repo.Issues(), describe)
	case "pulls":
		return each(w.repo.Pulls(), describe)
	case "issue":
		return one(c, w.repo.Issues(), argument)
	case "pull":
		return one(c, w.repo.Pulls(), argument)
	case "status":
		return latest(each(w.repo.Statuses(w.repo.Tip(argument)), func(s forge.Status) string { return s.Context + " " + s.State + ": " + s.Description }))
	case "file":
		return []string{w.repo.Git("show", argument)}
	case "refs":
		return strings.Fields(w.repo.Git("for-each-ref", "--format=%(refname)"))
	case "live":
		return slices.Sorted(maps.Keys(w.repo.Files(store.Branch, "live")))
	case "events":
		return strings.Split(w.repo.Git("show", store.Branch+":loops/"+argument+"/events/0001.jsonl"), "\n")
	case "queue":
		return each(w.queued(), func(r *forge.Run) string { return strings.TrimSpace(r.Event + " " + r.Inputs["loop"] + " " + r.Job()) })
	case "ci":
		return each(w.queuedCI(), func(r *forge.Run) string { return r.Branch + " " + r.SHA })
	case "caches":
		return each(w.repo.Caches(), func(e forge.CacheEntry) string { return e.Key })
	case "cache-content":
		return w.cacheContent(c)
	case "agents":
		data, err := os.ReadFile(w.shared("agents"))
		if !errors.Is(err, fs.ErrNotExist) {
			c.Check(err)
		}
		return strings.Fields(string(data))
	case "prompt":
		if w.model != nil {
			requests := slices.DeleteFunc(w.model.Requests(), model.Request.AsksForReview)
			return []string{requests[len(requests)-1].Prompt}
		}
		return []string{c.ReadFile(w.shared("prompt"))}
	case "everything":
		all := []string{w.repo.Git("cat-file", "--batch-all-objects", "--batch")}
		for _, s := range append(w.repo.Issues(), w.repo.Pulls()...) {
			all = append(all, bodies(w.marked(s.Number, anyMarker))...)
			if strings.HasSuffix(s.Author, "[bot]") {
				all = append(all, describe(s))
			}
		}
		for _, s := range w.repo.Pulls() {
			all = append(all, w.replies(s.Number)...)
		}
		return append(all, each(w.jobs, func(j *job) string { return fmt.Sprint(j.log, j.result) })...)
	}
	return w.jobs[len(w.jobs)-1].look(c, subject)
}

func (j *job) look(c call, subject string) []string {
	switch subject {
	case "log":
		return []string{j.log}
	case "summary":
		return []string{j.result.Summary}
	case "outputs":
		return each(slices.Sorted(maps.Keys(j.result.Outputs)), func(name string) string { return name + "=" + j.result.Outputs[name] })
	case "errors", "warnings":
		kind := slices.DeleteFunc(slices.Clone(j.result.Annotations), func(a forge.Command) bool { return a.Name+"s" != subject })
		return each(kind, func(a forge.Command) string { return a.Data })
	case "variables":
		return j.step.Env
	case "artifacts":
		return []string{fmt.Sprint(j.run.Artifacts())}
	case "calls":
		return j.calls
	case "pushes":
		return slices.Repeat([]string{"push"}, j.pushes)
	}
	c.Fatalf("unknown subject %q; see testdata/README.md", subject)
	return nil
}

func expect(w *world, c call, absent bool) {
	args := c.args(2)
	text := strings.Join(w.look(c, args[0]), "\n")
	c.Logf("%.4000s", text)
	for _, pattern := range args[1:] {
		re, err := regexp.Compile("(?m)" + pattern)
		c.Check(err)
		if found := re.MatchString(text); found && absent {
			c.Fatalf("%s has %#q: %q", args[0], pattern, re.FindString(text))
		} else if !found && !absent {
			c.Fatalf("%s lacks %#q", args[0], pattern)
		}
	}
}

func count(w *world, c call) {
	atMost := c.Bool("max", false, "")
	args := c.args(2)
	items, want := w.look(c, args[0]), c.number(args[1])
	for _, pattern := range args[2:] {
		re, err := regexp.Compile("(?m)" + pattern)
		c.Check(err)
		items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return !re.MatchString(item) })
	}
	if len(items) > want || len(items) < want && !*atMost {
		c.Fatalf("%s has %d:\n%s", args[0], len(items), strings.Join(items, "\n"))
	}
}

func size(w *world, c call) {
	args := c.args(2)
	if got := len(strings.Join(w.look(c, args[0]), "\n")); got == 0 || got >= c.number(args[1]) {
		c.Fatalf("%s has %d bytes", args[0], got)
	}
}
