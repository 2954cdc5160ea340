package intake

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/github/mirror"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/output"
	"github.com/looptick/looptick/internal/sys/secret"
)

// These are the budgets, in bytes, of what GitHub adds to the log and to each prompt.
const (
	maxPullText = 8 << 10
	maxFileList = 4 << 10
	maxComments = 12 << 10
	maxComment  = 4 << 10
)

// maxAuthors bounds the calls that ask who may write, on a thread where many people have commented.
const maxAuthors = 20

// gatherTime keeps a rate limit or an outage from holding up a claim.
const gatherTime = 30 * time.Second

// Conversations is the part of GitHub's API that a Gatherer calls.
type Conversations interface {
	Issue(ctx context.Context, number int) (ghapi.Issue, error)
	ChangedFiles(ctx context.Context, number int) (files []ghapi.ChangedFile, more bool, err error)
	Comments(ctx context.Context, issue int, since time.Time, visit func(ghapi.Comment) bool) ([]ghapi.Comment, error)
	CanWrite(ctx context.Context, user string) (bool, error)
}

// A Gatherer reads what an agent is told of its pull request and its issue. It serves one job.
type Gatherer struct {
	Forge   Conversations
	Secrets secret.Set
	Log     Log

	writers map[string]bool
	// read is by run and attempt, because a claim that loses a race is decided again, and an attempt may have several stages.
	read map[string][]loop.Section
}

// Sections returns the sections as they are now. It leaves out any that GitHub fails to give, whose last text then stands.
func (g *Gatherer) Sections(ctx context.Context, s loop.State) (sections []loop.Section) {
	if g.read == nil {
		g.read, g.writers = map[string][]loop.Section{}, map[string]bool{}
	}
	key := fmt.Sprint(s.Name(), " ", s.Attempts, " ", s.Base.SHA)
	if sections, ok := g.read[key]; ok {
		return sections
	}
	ctx, cancel := context.WithTimeout(ctx, gatherTime)
	defer cancel()
	add := func(section loop.Section, limit int, read func() (string, error)) {
		text, err := read()
		if err != nil {
			g.Log.Warn(fmt.Sprintf("The agent's section %q could not be brought up to date: %v", section.Title, err))
			return
		}
		section.Text = strings.TrimSpace(output.Cut(g.Secrets.Redact(text), limit))
		sections = append(sections, section)
	}
	if pull := s.Origin.PR; pull != 0 {
		add(loop.Section{Title: "The pull request", Untrusted: true}, maxPullText, func() (string, error) {
			issue, err := g.Forge.Issue(ctx, pull)
			// What looptick wrote there may quote a quiet check.
			return fmt.Sprintf("#%d: %s\n\n%s", pull, Visible(issue.Title), Visible(mirror.PeoplesText(issue.Body))), err
		})
		if files := (loop.Section{Title: "The files that the pull request changes", Untrusted: true, Of: s.Base.SHA}); s.Section(files.Title).Of != files.Of {
			add(files, maxFileList, func() (string, error) { return g.files(ctx, s) })
		}
	}
	threads := []int{s.Origin.Issue, s.Origin.PR, s.Pull.Number}
	for _, thread := range slices.Compact(slices.DeleteFunc(threads, func(n int) bool { return n == 0 })) {
		title := fmt.Sprintf("Maintainers' comments on pull request #%d", thread)
		if thread == s.Origin.Issue {
			title = "Maintainers' comments on the issue"
		}
		add(loop.Section{Title: title}, maxComments, func() (string, error) { return g.comments(ctx, thread) })
	}
	g.read[key] = sections
	return sections
}

const moreFiles = "and more\n"

func (g *Gatherer) files(ctx context.Context, s loop.State) (string, error) {
	files, more, err := g.Forge.ChangedFiles(ctx, s.Origin.PR)
	var list strings.Builder
	for _, f := range files {
		line := fmt.Sprintf("%s %q (+%d −%d)\n", f.Status, f.Path, f.Added, f.Removed)
		if list.Len()+len(line)+len(moreFiles) > maxFileList {
			more = true
		} else if !s.Def.Hide.Match(f.Path) {
			list.WriteString(line)
		}
	}
	if more {
		list.WriteString(moreFiles)
	}
	return list.String(), err
}

const earlierComments = "(Earlier comments are left out.)"

// comments returns as many of the writers' latest comments as fit, oldest first.
func (g *Gatherer) comments(ctx context.Context, thread int) (string, error) {
	all, err := g.Forge.Comments(ctx, thread, time.Time{}, func(c ghapi.Comment) bool { return !c.Bot && !mirror.Ours(c.Body) })
	if err != nil {
		return "", err
	}
	var quoted []string
	room := maxComments - len(earlierComments)
	for _, c := range slices.Backward(all) {
		text := output.Cut(g.Secrets.Redact(Visible(beforeCommand(c.Body))), maxComment)
		if text == "" {
			continue
		}
		if writer, err := g.isWriter(ctx, c.Author); err != nil {
			return "", err
		} else if !writer {
			continue
		}
		text = fmt.Sprintf("%s wrote on %s:\n%s\n\n", c.Author, c.Written.UTC().Format(time.DateOnly), text)
		if room -= len(text) + len("\n\n"); room < 0 {
			quoted = append(quoted, earlierComments+"\n\n")
			break
		}
		quoted = append(quoted, text)
	}
	slices.Reverse(quoted)
	return strings.Join(quoted, ""), nil
}

// isWriter takes anyone past maxAuthors for a stranger.
func (g *Gatherer) isWriter(ctx context.Context, user string) (bool, error) {
	if writer, known := g.writers[user]; known || len(g.writers) >= maxAuthors {
		return writer, nil
	}
	writer, err := g.Forge.CanWrite(ctx, user)
	if err == nil {
		g.writers[user] = writer
	}
	return writer, err
}

// beforeCommand returns a comment up to the line of its command, which reaches the agent as a goal or as guidance.
func beforeCommand(body string) string {
	command, found := Find(body)
	if !found {
		return body
	}
	upTo := strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(output.Newlines(body)), command))
	return upTo[:strings.LastIndexByte(upTo, '\n')+1]
}
