package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/looptick/looptick/internal/agent"
	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/sys/markdown"
	"github.com/looptick/looptick/internal/view"
)

// transcriptRuns is how many of a loop's runs keep their transcripts in a clone.
const transcriptRuns = 20

func (a *app) transcriptCommand() *cobra.Command {
	cmd := a.aboutRun("transcript ID [ATTEMPT]", "Print what the agent said and did, in one attempt or in all")
	cmd.Args = arguments(1, 2, "a loop's id, and perhaps an attempt's number; `looptick status` lists the loops")
	cmd.RunE = a.inRepository(func(ctx context.Context, s *repository, args []string) error {
		run, err := s.find(ctx, args[0])
		if err != nil {
			return err
		}
		first, last := 1, run.Attempts
		// A call that was interrupted, or ended in a fault, has a transcript but is no attempt yet.
		if _, err := os.Stat(s.transcriptFile(run.State, last+1)); err == nil {
			last++
		}
		switch {
		case len(run.Children.List) > 0 && !slices.ContainsFunc(run.Trials, func(t loop.Trial) bool { return t.Holder != loop.Holder{} }):
			return fmt.Errorf("the attempts of %s are its children's; name one, as in `looptick transcript '%s'`", run.Name(), run.AddressOf(1))
		case last == 0 || run.Observes():
			return fmt.Errorf("no agent has made an attempt in %s; `looptick status '%[1]s'` says where it stands", run.Name())
		case len(args) == 2:
			if first, err = strconv.Atoi(args[1]); err != nil || first < 1 || first > last {
				return fmt.Errorf("%s has no attempt %.20q; give a number from 1 to %d, or none for all", run.Name(), args[1], last)
			}
			last = first
		}
		var parts []string
		for attempt := first; attempt <= last; attempt++ {
			text, err := s.transcript(ctx, run.State, attempt)
			if err != nil {
				return err
			}
			parts = append(parts, fmt.Sprintf("== %s ==\n%s\n", view.TranscriptTitle(attempt), strings.TrimRight(text, "\n")))
		}
		_, err = fmt.Fprint(s.stdout, markdown.LogText(s.secrets.Redact(strings.Join(parts, "\n"))))
		return err
	})
	return cmd
}

// transcript returns an attempt's transcript, or says where that is.
func (s *repository) transcript(ctx context.Context, run loop.State, attempt int) (string, error) {
	var holder loop.Holder
	for _, t := range run.Trials {
		if t.Attempt == attempt {
			holder = cmp.Or(t.Holder, holder)
		}
	}
	if holder.WorkflowRun != 0 {
		where := holder.String()
		if m := remoteAddress.FindStringSubmatch(s.clone.RemoteURL(ctx, cmp.Or(s.remote, "origin"))); m != nil {
			where = view.LogAddress("https://"+m[1]+"/"+m[2], holder)
		}
		return fmt.Sprintf("It is folded into the log of %s\nTo read it here: gh run view %d --attempt %d --log", where, holder.WorkflowRun, max(holder.RunAttempt, 1)), nil
	}
	text, err := os.ReadFile(s.transcriptFile(run, attempt))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Sprintf("This clone has none. A transcript stays in the clone that made the attempt (on %s), for the loop's last %d runs.",
			cmp.Or(holder.Host, "an unknown machine"), transcriptRuns), nil
	}
	return string(text), err
}

// transcriptFile is in the git directory, which no agent can read and no push sends. A run's folder is named by its
// start too, since run numbers begin again when the state branch is deleted.
func (s *repository) transcriptFile(run loop.State, attempt int) string {
	folder := fmt.Sprintf("%s-run-%d", run.Began.UTC().Format("20060102T150405.000"), run.Run)
	return filepath.Join(s.clone.GitDir, "looptick", "transcripts", run.ID, folder, strconv.Itoa(attempt)+".txt")
}

// keepTranscript adds a call of the agent to its attempt's transcript. A failure here does not stop the tick.
func (s *repository) keepTranscript(run loop.State, attempt int, text string) {
	file := s.transcriptFile(run, attempt)
	text = cmp.Or(text, view.EmptyTranscript)
	if earlier, err := os.ReadFile(file); err == nil {
		text = markdown.Excerpt(string(earlier), agent.MaxTranscript) + "\n\n(That call did not finish the attempt. The next one follows.)\n\n" + text
	}
	err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600))
	ofLoop := filepath.Dir(filepath.Dir(file))
	runs, _ := os.ReadDir(ofLoop)
	for _, old := range runs[:max(0, len(runs)-transcriptRuns)] {
		err = errors.Join(err, os.RemoveAll(filepath.Join(ofLoop, old.Name())))
	}
	if err != nil {
		s.progress.Note("note: the transcript could not be kept: " + err.Error())
	}
}
