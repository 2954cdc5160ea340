package forge

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

func createDispatch(c *call) reply {
	var in struct {
		Ref    string
		Inputs map[string]string
	}
	w := c.repo.workflow(c.PathValue("workflow_id"))
	switch {
	case w == nil:
		return notFound
	case !c.decode(&in):
		return badJSON
	}
	if _, refusal := c.repo.dispatch(c.token.login, w, in.Ref, in.Inputs); refusal != "" {
		return refuse(http.StatusUnprocessableEntity, refusal)
	}
	return noContent
}

func enableWorkflow(c *call) reply {
	w := c.repo.workflow(c.PathValue("workflow_id"))
	if w == nil {
		return notFound
	}
	w.state.disabled, w.state.quietDays = false, 0
	return noContent
}

// listRuns lists a workflow's runs, or the whole repository's.
func listRuns(c *call) reply {
	id := c.PathValue("workflow_id")
	w := c.repo.workflow(id)
	if w == nil && id != "" {
		return notFound
	}
	query := c.URL.Query()
	wants := func(filter string, values ...string) bool {
		return query.Get(filter) == "" || slices.Contains(values, query.Get(filter))
	}
	from, until, ok := timeRange(query.Get("created"))
	if !ok {
		c.f.t.Errorf("forge: cannot read created=%q: give a date or an RFC 3339 time, alone, after >, >=, < or <=, or as A..B", query.Get("created"))
		return invalid("WorkflowRun", "created", "created is not a valid range")
	}
	filtered := slices.ContainsFunc([]string{"actor", "branch", "created", "event", "head_sha", "status"}, query.Has)
	var runs []*Run
	for _, run := range slices.Backward(c.repo.runs) {
		branch, sha := run.Head()
		if (id == "" || run.Workflow == w.path) && !run.created.Before(from) && run.created.Before(until) &&
			(!filtered || c.repo.inIndex(run.ID)) && wants("branch", branch) && wants("event", run.Event) &&
			wants("head_sha", sha) && wants("actor", run.Actor) && wants("status", run.status, run.conclusion) {
			runs = append(runs, run)
		}
	}
	return reply{http.StatusOK, struct {
		Total int       `json:"total_count"`
		Runs  []runJSON `json:"workflow_runs"`
	}{len(runs), paginate(c, runs, (*Run).json)}}
}

// timeRange reads GitHub's search syntax for dates. The range includes from, but not until.
func timeRange(text string) (from, until time.Time, ok bool) {
	if first, last, found := strings.Cut(text, ".."); found {
		from, _, firstOK := timeSpan(first)
		_, until, lastOK := timeSpan(last)
		return from, until, firstOK && lastOK
	}
	value := strings.TrimLeft(text, "<>=")
	from, until, ok = timeSpan(value)
	switch strings.TrimSuffix(text, value) {
	case "":
		return from, until, ok
	case ">=":
		return from, endOfTime, ok
	case ">":
		return until, endOfTime, ok
	case "<=":
		return time.Time{}, until, ok
	case "<":
		return time.Time{}, from, ok
	}
	return from, until, false
}

var endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// timeSpan is the day or the second that a text names, or all time for "*" and "".
func timeSpan(text string) (from, until time.Time, ok bool) {
	if text == "" || text == "*" {
		return time.Time{}, endOfTime, true
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day, day.AddDate(0, 0, 1), true
	}
	second, err := time.Parse(time.RFC3339, text)
	second = second.Truncate(time.Second)
	return second, second.Add(time.Second), err == nil
}

func getRun(c *call) reply {
	run := c.run()
	if run == nil {
		return notFound
	}
	return reply{http.StatusOK, run.json()}
}

func listJobs(c *call) reply {
	run := c.run()
	if run == nil {
		return notFound
	}
	jobs := run.listedJobs()
	return reply{http.StatusOK, struct {
		Total int       `json:"total_count"`
		Jobs  []jobJSON `json:"jobs"`
	}{len(jobs), paginate(c, jobs, run.jobJSON)}}
}

func (c *call) run() *Run {
	for _, run := range c.repo.runs {
		if run.ID == c.number("run_id") {
			return run
		}
	}
	return nil
}

func deleteCaches(c *call) reply {
	type entry struct {
		Key string `json:"key"`
	}
	var deleted []entry
	c.repo.cache.entries = slices.DeleteFunc(c.repo.cache.entries, func(e *CacheEntry) bool {
		if e.Key != c.URL.Query().Get("key") {
			return false
		}
		deleted = append(deleted, entry{e.Key})
		return true
	})
	if deleted == nil {
		return notFound
	}
	return reply{http.StatusOK, struct {
		Total   int     `json:"total_count"`
		Entries []entry `json:"actions_caches"`
	}{len(deleted), deleted}}
}
