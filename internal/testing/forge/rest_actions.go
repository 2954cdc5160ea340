package forge

import (
	"net/http"
	"slices"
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
	w.state.disabled = false
	return noContent
}

func listRuns(c *call) reply {
	w := c.repo.workflow(c.PathValue("workflow_id"))
	if w == nil {
		return notFound
	}
	query := c.URL.Query()
	wants := func(filter string, values ...string) bool {
		return query.Get(filter) == "" || slices.Contains(values, query.Get(filter))
	}
	var runs []*Run
	for _, run := range slices.Backward(c.repo.runs) {
		branch, sha := run.head()
		if run.Workflow == w.path && wants("branch", branch) && wants("event", run.Event) &&
			wants("head_sha", sha) && wants("actor", run.Actor) && wants("status", run.status, run.conclusion) {
			runs = append(runs, run)
		}
	}
	return reply{http.StatusOK, struct {
		Total int       `json:"total_count"`
		Runs  []runJSON `json:"workflow_runs"`
	}{len(runs), paginate(c, runs, (*Run).json)}}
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
	return reply{http.StatusOK, struct {
		Total int       `json:"total_count"`
		Jobs  []jobJSON `json:"jobs"`
	}{1, paginate(c, []*Run{run}, (*Run).jobJSON)}}
}

func (c *call) run() *Run {
	for _, run := range c.repo.runs {
		if run.ID == c.number("run_id") {
			return run
		}
	}
	return nil
}
