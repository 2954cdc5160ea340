package action_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/looptick/looptick/internal/testing/forge"
)

const workflowFile = "main/.github/workflows/loop.yml"

// appTokenInput is in the workflow of the folder keeping. split.yml takes the token as a secret.
const appTokenInput = `, github-token: "${{ secrets.APP_TOKEN || github.token }}"`

var ownStep = regexp.MustCompile(`(?s)    runs-on: .*?    (    with: .*?\n).*`)

// split makes the script's workflow call the real split.yml, with its step's inputs.
func split(_ *world, c call) {
	text := ownStep.ReplaceAllString(strings.Replace(c.ReadFile(workflowFile), appTokenInput, "", 1), `    uses: OWNER/looptick/.github/workflows/split.yml@v1
$1    secrets:
      ANTHROPIC_API_KEY: $${{ secrets.ANTHROPIC_API_KEY }}
      github-token: $${{ secrets.APP_TOKEN }}
      variables: $${{ secrets.VARIABLES }}
`)
	c.Check(os.WriteFile(c.MkAbs(workflowFile), []byte(text), 0o644))
}

// runUntil runs jobs until the named one is next.
func runUntil(w *world, c call) {
	for name := c.args(1)[0]; w.next(c).Job() != name; {
		w.finish(c, w.start(c, w.next(c)), false)
	}
}

// tamper edits what the job that ended last handed over.
func tamper(w *world, c call) {
	own := c.Bool("own", false, "")
	args, last := c.args(2), w.jobs[len(w.jobs)-1]
	artifacts, name := last.run.Artifacts(), "looptick-"+last.result.Outputs["digest"]
	pattern, err := regexp.Compile(args[0])
	c.Check(err)
	for file, text := range artifacts[name] {
		if !pattern.MatchString(text) {
			c.Fatalf("%s lacks %#q:\n%s", file, args[0], text)
		}
		if text = pattern.ReplaceAllString(text, args[1]); *own {
			digest := fmt.Sprintf("%x", sha256.Sum256([]byte(text)))
			last.run.SetOutput("digest", digest)
			name = "looptick-" + digest
		}
		artifacts[name] = forge.Files{file: text}
		return
	}
	c.Fatalf("the last job left no artifact")
}

// heldRemote sets a variable to the repository's address, with the held job's token.
func heldRemote(w *world, c call) {
	c.Setenv(c.args(1)[0], strings.Replace(w.forge.ServerURL, "://", "://x-access-token:"+w.held.step.Token+"@", 1)+"/"+w.repo.FullName+".git")
}
