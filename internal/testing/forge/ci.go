package forge

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-github/v66/github"
)

// A ciJob is a job of a project's own workflow.
type ciJob struct {
	id                    int64
	key, name, conclusion string
	steps                 []*github.TaskStep
	log                   strings.Builder
	annotations           []Command
}

// Execute runs a queued run that does not use looptick, and returns its jobs' logs. Each job gets the run's
// commit in a new folder, where sh runs its `run` steps with env, until one fails. Steps that use an action
// do nothing. A job that passed in an earlier attempt is not run again, if the API asked for the re-run.
func (run *Run) Execute(env []string) (logs string) {
	f := run.repo.f
	f.t.Helper()
	unlock := f.lock()
	run.expect("execute", queued)
	run.status = inProgress
	jobs, conclusion := slices.Clone(run.jobs), "success"
	unlock()
	for _, key := range slices.Sorted(maps.Keys(run.workflow.Jobs)) {
		if slices.ContainsFunc(jobs, func(j *ciJob) bool { return j.key == key }) {
			continue
		}
		j := run.executeJob(key, env)
		if jobs, logs = append(jobs, j), logs+j.log.String(); j.conclusion != "success" {
			conclusion = j.conclusion
		}
	}
	defer f.lock()()
	run.jobs = jobs
	run.conclude(conclusion)
	return logs
}

// executeJob locks, though not while a step runs.
func (run *Run) executeJob(key string, env []string) *ciJob {
	f, definition := run.repo.f, run.workflow.Jobs[key]
	dir, err := os.MkdirTemp(f.dir, "ci-")
	f.must(err)
	checkout := run.repo.command("--work-tree="+dir, "read-tree", "--reset", "-u", run.SHA)
	checkout.Env = append(checkout.Env, "GIT_INDEX_FILE="+dir+".index")
	f.must(checkout.Run())

	unlock := f.lock()
	j := &ciJob{id: f.nextID(), key: key, name: cmp.Or(definition.Name, key), conclusion: "success"}
	unlock()
	j.log.WriteString("\ufeff")
	j.print("Current runner version: '2.336.0'\n##[group]Operating System\nUbuntu\n##[endgroup]")
	for n, step := range definition.Steps {
		first, _, _ := strings.Cut(cmp.Or(step.Uses, step.Run), "\n")
		listed := &github.TaskStep{Number: new(int64(n + 1)), Name: new(cmp.Or(step.Name, "Run "+first)), Status: new(completed), Conclusion: new("skipped")}
		if j.steps = append(j.steps, listed); j.conclusion != "success" {
			continue
		}
		listed.StartedAt = stamp(now())
		j.print("##[group]Run " + first + "\n\x1b[36;1m" + first + "\x1b[0m\nshell: /usr/bin/sh -e {0}\n##[endgroup]")
		cmd := exec.CommandContext(f.alive, "sh", "-ec", step.Run)
		cmd.Dir, cmd.Env = dir, slices.Concat(env, run.ciEnv(run.workflow.Env, definition.Env, step.Env))
		out, err := cmd.CombinedOutput()
		if j.show(string(out)); err != nil {
			j.show(fmt.Sprintf("::error::Process completed with exit code %d.", cmd.ProcessState.ExitCode()))
		}
		if err != nil && !step.ContinueOnError {
			j.conclusion = "failure"
		}
		listed.Conclusion, listed.CompletedAt = new(j.conclusion), stamp(now())
	}
	j.print("Post job cleanup.\nCleaning up orphan processes")
	return j
}

// ciEnv locks.
func (run *Run) ciEnv(layers ...map[string]string) (env []string) {
	defer run.repo.f.lock()()
	for _, layer := range append(layers, run.githubEnv()) {
		for name, value := range layer {
			env = append(env, name+"="+run.expand(value))
		}
	}
	return env
}

// show logs a step's output, with its workflow commands as the runner rewrites them.
func (j *ciJob) show(output string) {
	for line := range strings.Lines(output) {
		line = strings.TrimSuffix(line, "\n")
		switch c := colonCommand(line); c.Name {
		case "error", "warning", "notice":
			j.annotations = append(j.annotations, c)
			fallthrough
		case "group", "endgroup":
			line = "##[" + c.Name + "]" + c.Data
		}
		j.print(line)
	}
}

func (j *ciJob) print(lines string) {
	for line := range strings.SplitSeq(lines, "\n") {
		j.log.WriteString(time.Now().UTC().Format("2006-01-02T15:04:05.0000000Z ") + line + "\n")
	}
}

// listedJobs has one job with no steps and no log for a run that Execute has not ended.
func (run *Run) listedJobs() []*ciJob {
	if run.jobs != nil && run.status == completed {
		return run.jobs
	}
	return []*ciJob{{id: run.jobID, name: cmp.Or(run.workflow.job.Name, run.workflow.jobID), conclusion: run.conclusion}}
}

func (r *Repo) job(id string) *ciJob {
	for _, run := range r.runs {
		for _, j := range run.listedJobs() {
			if strconv.FormatInt(j.id, 10) == id {
				return j
			}
		}
	}
	return nil
}
