//go:build full

package action_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/looptick/looptick/internal/testing/forge"
	"github.com/looptick/looptick/internal/testing/manual"
	"github.com/looptick/looptick/internal/testing/model"
	"github.com/looptick/looptick/internal/testing/program"
	"github.com/looptick/looptick/internal/testing/tools"
)

func TestFullScenarios(t *testing.T) {
	all := commands()
	all["model"], all["machine"] = plain(serveModel), plain(chooseMachine)
	all["go-cache"], all["picture"] = plain(shareGoCache), plain(picture)
	all["in-clone"], all["example"] = plain(inClone), plain(copyExample)
	runScripts(t, "testdata/full", all)
}

func copyExample(w *world, c call) {
	c.Check(os.WriteFile(c.MkAbs(c.args(2)[1]), []byte(manual.Text(w.t, c.Arg(0))), 0o644))
}

func shareGoCache(w *world, c call) {
	c.Check(os.Rename(tools.GoCache(w.t), w.shared("go-cache")))
	w.env = append(w.env, "GOCACHE="+w.shared("go-cache"))
}

func serveModel(w *world, c call) {
	replies, err := model.Parse(c.ReadFile(c.args(1)[0]))
	c.Check(err)
	w.model = model.New(w.t, replies...)
	w.env = append(w.env, "ANTHROPIC_BASE_URL="+w.model.URL)
	w.repo.SetSecret("ANTHROPIC_API_KEY", model.Key)
	c.Setenv("MODEL_KEY", model.Key)
}

func chooseMachine(w *world, c call) {
	switch kind := c.args(1)[0]; kind {
	case "claude":
		c.Check(w.provide("bash"))
		w.env = append(w.env, "PATH="+tools.Claude(w.t)+":"+w.dir+"/bin")
	case "go":
		tools.WarmGo(w.t, w.dir+"/bin", w.shared(""))
		w.env = append(w.env, "GOROOT="+tools.Dir(w.t)+"/go")
	case "released":
		w.program = program.Released(w.t) + "/looptick"
	case "current":
		w.program = program.Path()
	case "lfs":
		c.Check(w.provide("git-lfs"))
	case "act":
		useAct(w, c)
	case "image":
		w.env, w.launch = []string{"npm_config_registry=" + tools.Registry(w.t)}, inImage(tools.Build(w.t), tools.Container{})
	case "unreleased":
		w.env, w.launch = nil, inImage(tools.BuildUnreleased(w.t))
	default:
		c.Fatalf("unknown machine %q", kind)
	}
}

func inImage(image tools.Image, extra tools.Container) launcher {
	return func(w *world, c call, j *job, root string) {
		j.prepare(c, forge.Runner{Action: actionFile, Root: root, Prefix: "/github"})
		j.code, j.log = image.RunAction(w.t, tools.Container{
			Env:    slices.Concat(j.step.Env, w.env, extra.Env),
			Mounts: append([]tools.Mount{{Source: root, Target: "/github"}, {Source: w.shared(""), Target: w.shared("")}}, extra.Mounts...),
		})
		close(j.ended)
	}
}

func TestStoriesInSplitJobs(t *testing.T) { tellStories(t, split) }

func TestStoriesOnTheHost(t *testing.T) {
	tellStories(t, func(w *world, c call) {
		useAct(w, c)
		// The scenario host has the action build looptick, which would take most of each job here.
		w.env = append(w.env, "LOOPTICK_PROGRAM="+program.Path())
		text := strings.Replace(c.ReadFile(workflowFile), "looptick@v1", "looptick/host@v1", 1)
		c.Check(os.WriteFile(c.MkAbs(workflowFile), []byte(text), 0o644))
	})
}

// tellStories runs the stories with a change to the set-up of their repository.
func tellStories(t *testing.T, change func(*world, call)) {
	all := commands()
	all["repo"] = plain(func(w *world, c call) {
		change(w, c)
		createRepo(w, c)
	})
	runScripts(t, "testdata/stories", all)
}

func TestKeeping(t *testing.T)  { inEachWay(t, "testdata/keeping") }
func TestCampaign(t *testing.T) { inEachWay(t, "testdata/campaign") }

// inEachWay runs some scripts for each way in which their events can be heard.
func inEachWay(t *testing.T, dir string) {
	for way, create := range map[string]func(*world, call){
		"workflow": createRepo,
		"split": func(w *world, c call) {
			split(w, c)
			createRepo(w, c)
		},
		"app": func(w *world, c call) {
			triggers := regexp.MustCompile(`(?s)on:\n.*?(  workflow_dispatch:.*?\n).*?\n`)
			c.Check(os.WriteFile(c.MkAbs(workflowFile), []byte(triggers.ReplaceAllString(c.ReadFile(workflowFile), "on:\n$1")), 0o644))
			createRepo(w, c)
			startApp(w, c)
		},
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			all := commands()
			all["repo"] = plain(create)
			runScripts(t, dir, all)
		})
	}
}
