package forge

import (
	"github.com/google/go-github/v66/github"
)

type runJSON struct {
	github.WorkflowRun
	Conclusion     *string         `json:"conclusion"`
	Repository     repoJSON        `json:"repository"`
	HeadRepository repoJSON        `json:"head_repository"`
	HeadCommit     null            `json:"head_commit"`
	PullRequests   []briefPullJSON `json:"pull_requests"`
}

func (run *Run) json() runJSON {
	r := run.repo
	branch, sha := run.Head()
	api := func(path string) *string { return r.api("/actions/runs/%d%s", run.ID, path) }
	j := runJSON{Repository: r.json(), HeadRepository: r.json(), WorkflowRun: github.WorkflowRun{
		ID: &run.ID, NodeID: nodeID(run.ID), Name: &run.workflow.Name, DisplayTitle: &run.workflow.Name, Path: &run.Workflow,
		WorkflowID: &run.workflow.state.id, RunNumber: &run.number, RunAttempt: new(run.attempt), Status: new(run.status),
		Event: &run.Event, HeadBranch: &branch, HeadSHA: &sha, Actor: r.f.userJSON(run.Actor),
		CreatedAt: stamp(run.created), UpdatedAt: stamp(run.updated), URL: api(""), HTMLURL: r.web("/actions/runs/%d", run.ID),
		JobsURL: api("/jobs"), LogsURL: api("/logs"), CancelURL: api("/cancel"), RerunURL: api("/rerun"), ArtifactsURL: api("/artifacts"),
		CheckSuiteURL: r.api("/check-suites/%d", run.ID), WorkflowURL: r.api("/actions/workflows/%d", run.workflow.state.id),
	}}
	j.Conclusion, j.PullRequests = orNull(run.conclusion), []briefPullJSON{}
	if run.event.fromFork() {
		j.HeadRepository = run.event.payload.Pull.Head.Repo
		return j
	}
	for _, i := range r.issues {
		if p := i.pull; p != nil && i.closed.IsZero() && p.from == r && p.head == branch {
			j.PullRequests = append(j.PullRequests, briefPullJSON{i.id, i.number, r.api("/pulls/%d", i.number), r.briefBranchJSON(p.head, p.headSHA), r.briefBranchJSON(p.base, p.baseSHA)})
		}
	}
	return j
}

// A briefPullJSON is a pull request as it is now, whatever commit the run was for.
type briefPullJSON struct {
	ID     int64                    `json:"id"`
	Number int                      `json:"number"`
	URL    *string                  `json:"url"`
	Head   github.PullRequestBranch `json:"head"`
	Base   github.PullRequestBranch `json:"base"`
}

func (r *Repo) briefBranchJSON(branch, sha string) github.PullRequestBranch {
	return github.PullRequestBranch{Ref: &branch, SHA: &sha, Repo: &github.Repository{ID: &r.id, Name: &r.Name, URL: r.api("")}}
}

type jobJSON struct {
	github.WorkflowJob
	Conclusion      *string           `json:"conclusion"`
	CompletedAt     *github.Timestamp `json:"completed_at"`
	RunnerID        null              `json:"runner_id"`
	RunnerName      null              `json:"runner_name"`
	RunnerGroupID   null              `json:"runner_group_id"`
	RunnerGroupName null              `json:"runner_group_name"`
}

func (run *Run) jobJSON(job *ciJob) jobJSON {
	of, id := run.json(), job.id
	j := jobJSON{Conclusion: orNull(job.conclusion), WorkflowJob: github.WorkflowJob{
		ID: &id, NodeID: nodeID(id), Name: &job.name, Steps: job.steps, Status: of.Status,
		RunID: of.ID, RunURL: of.URL, RunAttempt: new(int64(run.attempt)), WorkflowName: of.Name,
		HeadSHA: of.HeadSHA, HeadBranch: of.HeadBranch, CreatedAt: of.CreatedAt, StartedAt: of.CreatedAt, Labels: []string{"ubuntu-latest"},
		URL: run.repo.api("/actions/jobs/%d", id), CheckRunURL: run.repo.api("/check-runs/%d", id),
		HTMLURL: run.repo.web("/actions/runs/%d/job/%d", run.ID, id),
	}}
	if run.status == completed {
		j.CompletedAt = of.UpdatedAt
	}
	return j
}
