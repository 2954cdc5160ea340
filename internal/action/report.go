package action

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sethvargo/go-githubactions"

	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/github/intake"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
	"github.com/looptick/looptick/internal/view"
)

// maxAnnotation is under the runner's limit of 4,096 characters.
const maxAnnotation = 4000

// runnerLog is the step's log. Nothing reaches it but through view.LogText, so
// that no outside text is taken for a command to the runner.
type runnerLog struct {
	*view.Progress
	runner  *githubactions.Action
	secrets secret.Set
	summary string // in Markdown
}

func newRunnerLog(w io.Writer, secrets secret.Set) *runnerLog {
	return &runnerLog{Progress: view.NewProgress(w, 0), runner: githubactions.New(githubactions.WithWriter(w)), secrets: secrets}
}

func (l *runnerLog) clean(text string) string {
	return markdown.LogText(output.Cut(l.secrets.Redact(text), maxAnnotation))
}

// Warn implements intake.Log.
func (l *runnerLog) Warn(text string) { l.runner.Warningf("%s", l.clean(text)) }
func (l *runnerLog) fail(text string) { l.runner.Errorf("%s", l.clean(text)) }

// conclude writes the outputs and the job summary, and returns the exit code.
func (st *step) conclude(err error) int {
	var sum view.Summary
	code, exit := view.CodeContinue, 0
	if st.run.Seq > 0 && !st.child {
		sum = view.Summarize(st.run.State, time.Now())
		code = view.TickCode(sum.Phase)
	}
	var grade verdict.Grade
	if st.checked != nil {
		grade = st.checked.Grade()
		code, exit = st.concludeCheck()
	}
	if err != nil {
		code, exit = view.CodeError, view.CodeError
		cause := intake.Explained(err).Error()
		st.log.fail(cause)
		st.log.summary += "\n### looptick failed\n\n" + markdown.Block(st.log.clean(cause), maxAnnotation)
	} else if st.ticked && slices.Contains(st.failOn, sum.Phase) {
		exit = 1
		st.log.fail(fmt.Sprintf("%s is %s, which fail-on lists. %s", st.run.Name(), sum.Phase, sum.Message))
	}
	if err := errors.Join(appendTo("GITHUB_OUTPUT", outputs(sum, code, grade, st.handed)), appendTo("GITHUB_STEP_SUMMARY", st.log.summary)); err != nil {
		st.log.fail(err.Error())
		return view.CodeError
	}
	return exit
}

// outputs returns the content of the outputs file. go-githubactions would end
// each value with a fixed delimiter that anyone can print, so we use a random one.
func outputs(sum view.Summary, code int, grade verdict.Grade, handed handover) string {
	attempts, cost := "", ""
	if sum.ID != "" {
		attempts = strconv.Itoa(sum.Attempts)
	}
	if sum.Cost != nil {
		cost = strconv.FormatFloat(float64(*sum.Cost), 'f', -1, 64)
	}
	var b strings.Builder
	end := rand.Text()
	for _, o := range []struct{ name, value string }{
		{"loop", sum.ID}, {"phase", string(sum.Phase)}, {"reason", string(sum.Reason)},
		{"attempts", attempts}, {"cost", cost}, {"commit", sum.Commit}, {"code", strconv.Itoa(code)}, {"grade", string(grade)},
		{"ticket", handed.ticket}, {"work", string(handed.work)}, {"digest", handed.digest},
	} {
		fmt.Fprintf(&b, "%s<<%s\n%s\n%s\n", o.name, end, o.value, end)
	}
	return b.String()
}

// appendTo adds to the runner's file that a variable names, if it names one.
func appendTo(variable, text string) error {
	path := os.Getenv(variable)
	if path == "" || text == "" {
		return nil
	}
	f, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return fmt.Errorf("writing %s: %w", variable, err)
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
