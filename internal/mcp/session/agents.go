package session

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/advise"
	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/core/spec/foreign"
	"github.com/looptick/looptick/internal/core/verdict"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/sys/treecopy"
)

const noModel = "this host offers no sampling, and the server has no agent; start it as `looptick mcp --agent NAME`"

// These limits apply to each question that is put to the server's agent.
const (
	consultCost spec.USD = 1
	consultTime          = 10 * time.Minute
)

// adviser returns an adviser that asks the host's model, or else the server's agent, which may read
// dir. If there is neither, it advises by rule alone.
func (s *Session) adviser(dir, topic string) adviser {
	a := advise.Adviser{Secrets: s.Secrets, Absent: "This is by rule alone: " + noModel + "."}
	if s.Sampling != nil {
		a.Model = s.Sampling()
	}
	if a.Model == nil && s.Agent.String() != "" {
		a.Model = agentModel{s, dir, topic}
	}
	return adviser{a}
}

func (s *Session) needModel() error {
	if s.adviser("", "").Model == nil {
		return SamplingUnsupported.With(noModel)
	}
	return nil
}

// canJudge returns an error if the config's verifier is a judge and there is no model to ask.
func (s *Session) canJudge(config foreign.StartConfig) error {
	if config.Verifier == nil || config.Verifier.Type != foreign.Judge {
		return nil
	}
	return s.needModel()
}

// An agentModel makes the server's agent serve as an advise.Model.
type agentModel struct {
	*Session
	dir, topic string
}

func (r agentModel) Ask(ctx context.Context, prompt string) (answer string, spend verdict.Spend, err error) {
	job := agent.Job{Agent: r.Agent, Prompt: prompt, Dir: r.dir, Cost: consultCost, Timeout: consultTime, Env: []string{"LOOPTICK_STAGE=" + r.topic}}
	var report agent.Report
	err = r.withScratch(job, "", func(box agent.Runner, job agent.Job) (err error) {
		answer, report, err = agent.Consult(ctx, box, job)
		spend = report.Spend(job.Agent, job.Cost)
		return err
	})
	return answer, spend, cmp.Or(err, report.Err())
}

func (s *Session) getenv(name string) string {
	for _, entry := range s.Environ {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// withScratch gives a job its scratch folder and environment, calls work, and removes the folder.
func (s *Session) withScratch(job agent.Job, history string, work func(agent.Runner, agent.Job) error) error {
	scratch, err := os.MkdirTemp("", "looptick-mcp-")
	if err != nil {
		return err
	}
	defer func() { _ = treecopy.Remove(scratch) }() // a leftover folder does not affect the result
	home, nothing, historyFile := filepath.Join(scratch, "home"), filepath.Join(scratch, "empty"), filepath.Join(scratch, "out", "history.md")
	job.Artifacts, job.Result = filepath.Join(scratch, "out", "artifacts"), filepath.Join(scratch, "out", "result.json")
	err = errors.Join(os.Mkdir(home, 0o700), os.Mkdir(nothing, 0o700), os.MkdirAll(job.Artifacts, 0o700), os.WriteFile(historyFile, []byte(history), 0o600))
	if err != nil {
		return err
	}
	job.Secrets, job.Getenv, job.OpenNetwork = s.Secrets, s.getenv, true
	job.Env = append(job.Env, "LOOPTICK_ARTIFACTS="+job.Artifacts, "LOOPTICK_RESULT="+job.Result, "LOOPTICK_HISTORY="+historyFile)
	if !job.Agent.Named() {
		return work(sandbox.AsPerson(s.Environ), job)
	}
	// These two programs run with some files under Top moved aside. Top is an empty folder, so that a person's files stay in place.
	if job.Agent.Use == spec.OpenCode || job.Agent.Use == spec.Gemini {
		job.Top = nothing
	}
	job.Instructions = instructionsIn(job.Dir)
	// As in a run, an agent program gets neither the person's settings nor their environment variables.
	return work(sandbox.Direct{Env: []string{"HOME=" + home, "TERM=dumb"}}, job)
}

// instructionsIn returns a folder's instruction files for the prompt, because the agent programs are
// started without loading them.
func instructionsIn(dir string) (docs []agent.Document) {
	const longest = 32 << 10
	files, _ := os.ReadDir(dir) // an unreadable folder is reported when the agent starts in it
	for _, file := range files {
		if !agent.IsInstructions(file.Name()) {
			continue
		}
		path := filepath.Join(dir, file.Name())
		if info, err := os.Stat(path); err == nil && info.Size() > longest {
			docs = append(docs, agent.Document{Path: file.Name()})
		} else if text, err := os.ReadFile(path); err == nil && len(text) > 0 {
			docs = append(docs, agent.Document{Path: file.Name(), Text: string(text)})
		}
	}
	return docs
}
