package forge

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strconv"
)

// logPath is on the other server, as GitHub keeps logs on another host.
const logPath = "/job-logs/"

// KeepLogs says whether the jobs' logs can be read, as they can at first, or have expired.
func (r *Repo) KeepLogs(keep bool) {
	defer r.f.lock()()
	r.logsExpired = !keep
}

func getJobLog(c *call) reply {
	switch j := c.repo.job(c.PathValue("job_id")); {
	case j == nil || j.log.Len() == 0:
		return notFound
	case c.repo.logsExpired:
		return refuse(http.StatusGone, "Server Error")
	}
	c.header.Set("Location", c.f.ServerURL+logPath+c.PathValue("job_id"))
	return reply{status: http.StatusFound}
}

// serveJobLog locks.
func (f *Forge) serveJobLog(w http.ResponseWriter, req *http.Request) {
	if req.Header.Get("Authorization") != "" {
		f.t.Errorf("forge: a token was sent to the address of a job's log")
	}
	unlock, log := f.lock(), ""
	for _, r := range f.repos {
		if j := r.job(req.PathValue("job")); j != nil {
			log = j.log.String()
		}
	}
	unlock()
	_, _ = io.WriteString(w, log) // the client may have gone
}

func listAnnotations(c *call) reply {
	j := c.repo.job(c.PathValue("check_run_id"))
	if j == nil {
		return notFound
	}
	return reply{http.StatusOK, paginate(c, j.annotations, func(a Command) object {
		line, _ := strconv.Atoi(cmp.Or(a.Properties["line"], "1"))
		path, level := cmp.Or(a.Properties["file"], ".github"), a.Name
		if level == "error" {
			level = "failure"
		}
		return object{
			"path": path, "start_line": line, "end_line": line, "start_column": nil, "end_column": nil, "annotation_level": level,
			"title": a.Properties["title"], "message": a.Data, "raw_details": "", "blob_href": c.repo.web("/blob/HEAD/%s", path),
		}
	})}
}

func rerunFailedJobs(c *call) reply {
	switch run := c.run(); {
	case run == nil:
		return notFound
	case run.status != completed:
		return refuse(http.StatusForbidden, "This workflow is already running")
	case run.conclusion == "success" || run.conclusion == "skipped" || run.conclusion == held:
		return refuse(http.StatusForbidden, "This workflow run cannot be retried")
	default:
		run.jobs = slices.DeleteFunc(run.jobs, func(j *ciJob) bool { return j.conclusion != "success" })
		run.enqueue()
		return reply{http.StatusCreated, struct{}{}}
	}
}
