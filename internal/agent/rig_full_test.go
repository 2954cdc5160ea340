//go:build full

package agent

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/sandbox"
	"github.com/looptick/looptick/internal/testing/model"
	"github.com/looptick/looptick/internal/testing/tools"
)

// A rig is a pinned program in a real sandbox, on a scripted model.
type rig struct {
	*testing.T
	box   Runner
	model *model.Server
	env   map[string]string // looptick's own
	job   Job
}

func newRig(t *testing.T, use, script string, files map[string]string) *rig {
	t.Helper()
	return newRigIn(t, sandbox.Options{}, use, script, files)
}

func newRigIn(t *testing.T, o sandbox.Options, use, script string, files map[string]string) *rig {
	t.Helper()
	replies, err := model.Parse(script)
	if err != nil {
		t.Fatal(err)
	}
	c := &rig{T: t, model: model.New(t, replies...)}
	c.env = map[string]string{"CLAUDE_CODE_MAX_RETRIES": "0"}
	for _, pair := range c.model.Env() {
		name, value, _ := strings.Cut(pair, "=")
		c.env[name] = value
	}
	c.job = Job{
		Agent: spec.Agent{Use: use, Turns: 10}, Prompt: "Mend the widget.", Cost: 2, Timeout: 2 * time.Minute,
		Env:    []string{"PATH=" + tools.Agents(t) + ":/usr/bin:/bin"},
		Getenv: func(name string) string { return c.env[name] },
	}
	site, err := sandbox.Open(o)
	c.must(err)
	t.Cleanup(func() { c.must(site.Close()) })
	box, err := site.Box("agent")
	c.must(err)
	box.Allow(sandbox.Policy{Readable: []string{tools.Dir(t)}})
	c.box, c.job.Dir = box, filepath.Join(site.Work(), "checkout")
	c.must(os.MkdirAll(c.job.Dir, 0o755))
	for name, text := range files {
		path := filepath.Join(c.job.Dir, name)
		c.must(os.MkdirAll(filepath.Dir(path), 0o755))
		c.must(os.WriteFile(path, []byte(text), 0o644))
	}
	c.job.Artifacts = filepath.Join(box.Dir(), "artifacts")
	c.must(os.Mkdir(c.job.Artifacts, 0o755))
	c.must(box.Own(c.job.Artifacts))
	c.must(box.Own(site.Work()))
	return c
}

func (c *rig) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *rig) execute() Report {
	c.Helper()
	r, err := Execute(c.Context(), c.box, c.job)
	c.must(err)
	return r
}

func (c *rig) file(name string) string {
	text, _ := os.ReadFile(filepath.Join(c.job.Dir, name))
	return string(text)
}
