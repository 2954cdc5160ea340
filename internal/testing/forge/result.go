package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Result is what the runner made of a step.
type Result struct {
	// Conclusion is "success", or "failure" after a non-zero exit or a problem.
	Conclusion string
	// Outputs, Env and Path are what the step passed on to later steps.
	Outputs, Env map[string]string
	Path         []string
	// Summary is the job summary. One over 1 MiB is dropped, with an annotation.
	Summary string
	// Commands are all the workflow commands that the runner acted on, in order.
	Commands []Command
	// Annotations are the error, warning and notice commands that GitHub would
	// show: ten of each, cut at 4,096 characters.
	Annotations []Command
	// Problems are the runner's complaints that fail a step, such as a malformed outputs file.
	Problems []string
}

// Finish ends a started run, given its step's exit code and its standard output
// and error. The token stops working.
func (run *Run) Finish(exitCode int, log string) Result {
	f := run.repo.f
	f.t.Helper()
	defer f.lock()()
	run.expect("finish", inProgress)
	read := func(variable string) string {
		data, err := os.ReadFile(filepath.Join(run.step.Root, run.step.commandFile(variable)))
		f.must(err)
		return string(data)
	}

	result := Result{Conclusion: "success", Outputs: map[string]string{}, Env: map[string]string{}}
	result.readLog(log)
	result.readPairs(read("GITHUB_OUTPUT"), result.Outputs)
	result.readPairs(read("GITHUB_ENV"), result.Env)
	result.Path = strings.FieldsFunc(read("GITHUB_PATH"), isLineEnd)
	if summary := read("GITHUB_STEP_SUMMARY"); len(summary) <= 1<<20 {
		result.Summary = summary
	} else {
		result.annotate(Command{Name: "error", Data: "$GITHUB_STEP_SUMMARY upload aborted, supports content up to a size of 1024k"})
	}
	if exitCode != 0 || len(result.Problems) > 0 {
		result.Conclusion = "failure"
	}
	if run.reuse != nil {
		run.finishJob(&result)
	} else {
		run.conclude(result.Conclusion)
	}
	return result
}

// readPairs reads NAME=VALUE lines and NAME<<DELIMITER blocks, up to the first mistake.
func (r *Result) readPairs(text string, into map[string]string) {
	for lines := strings.Split(text, "\n"); len(lines) > 0; {
		line := lines[0]
		lines = lines[1:]
		if line == "" {
			continue
		}
		if name, value, ok := strings.Cut(line, "="); ok && !strings.Contains(name, "<<") {
			into[name] = value
			continue
		}
		name, delimiter, _ := strings.Cut(line, "<<")
		if name == "" || delimiter == "" {
			r.Problems = append(r.Problems, fmt.Sprintf("Invalid format '%s'", line))
			return
		}
		end := slices.Index(lines, delimiter)
		if end < 0 {
			r.Problems = append(r.Problems, fmt.Sprintf("Invalid value. Matching delimiter not found '%s'", delimiter))
			return
		}
		into[name], lines = strings.Join(lines[:end], "\n"), lines[end+1:]
	}
}
