package forge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// Pull describes a pull request to open. Author defaults to the owner of the head's repository.
type Pull struct {
	Author, Title, Body string
	Labels              []string
	// Head and Base are branches; Base defaults to main.
	Head, Base string
	// From is the fork that holds Head, if one does.
	From *Repo
}

type pull struct {
	from             *Repo
	head, base       string
	headSHA, baseSHA string
	mergeSHA         string // "" until it is merged
	draft            bool
	reviews          []*review
	threads          []*thread
	asked            string // the two commits whose mergeability was last asked for
}

// OpenPull opens a pull request and returns its number.
func (r *Repo) OpenPull(p Pull) int {
	r.f.t.Helper()
	defer r.f.lock()()
	pr := &pull{from: cmp.Or(p.From, r), head: p.Head, base: cmp.Or(p.Base, defaultBranch)}
	if r.branches()[pr.base] == "" || pr.from.branches()[pr.head] == "" {
		r.f.t.Fatalf("forge: cannot open a pull request from %q to %q: commit to both branches first", pr.head, pr.base)
	}
	return r.open(Issue{Author: cmp.Or(p.Author, pr.from.Owner), Title: p.Title, Body: p.Body, Labels: p.Labels}, pr).number
}

func (r *Repo) hasOpenPull(like *pull) bool {
	return slices.ContainsFunc(r.issues, func(i *issue) bool {
		p := i.pull
		return p != nil && i.closed.IsZero() && p.from == like.from && p.head == like.head && p.base == like.base
	})
}

// syncPulls updates each open pull request whose head a user has moved, and closes it if that is gone.
func (r *Repo) syncPulls(login string) {
	for _, i := range r.issues {
		if i.pull == nil || !i.closed.IsZero() {
			continue
		}
		switch before, after := i.pull.headSHA, i.pull.from.branches()[i.pull.head]; after {
		case before:
		case "":
			r.close(i, login, "")
		default:
			r.followHead(i)
			r.issueEvent(i, login, payload{Action: "synchronize", Before: before, After: after})
		}
	}
}

// followHead moves refs/pull/N/head to the head branch's tip.
func (r *Repo) followHead(i *issue) {
	p := i.pull
	if p.from != r {
		r.git("fetch", "--quiet", "--no-tags", p.from.Dir, "refs/heads/"+p.head)
	}
	p.headSHA = p.from.branches()[p.head]
	if p.baseSHA == "" {
		p.baseSHA = r.branches()[p.base]
	}
	r.git("update-ref", fmt.Sprintf("refs/pull/%d/head", i.number), p.headSHA)
}

// Merge says how a pull request is merged. By defaults to the owner.
type Merge struct {
	By                   string
	Squash, DeleteBranch bool
}

// Merge merges a pull request, and returns the base's new tip.
func (r *Repo) Merge(number int, how Merge) string {
	r.f.t.Helper()
	defer r.f.lock()()
	i, login, before := r.mustIssue(number), cmp.Or(how.By, r.Owner), r.branches()
	p := i.pull
	if p == nil || !i.closed.IsZero() || p.draft {
		r.f.t.Fatalf("forge: cannot merge %d: it is not an open pull request that is ready", number)
		return ""
	}
	base := before[p.base]
	message := fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", number, p.from.Owner, p.head, i.Title)
	if how.Squash {
		message = fmt.Sprintf("%s (#%d)\n\n%s", i.Title, number, r.git("log", "--reverse", "--format=* %B", base+".."+p.headSHA))
	}
	if p.mergeSHA = r.mergeCommit(login, message, base, p.headSHA, how.Squash); p.mergeSHA == "" {
		r.f.t.Fatalf("forge: cannot merge %d: it conflicts with %s", number, p.base)
	}
	r.git("update-ref", "refs/heads/"+p.base, p.mergeSHA)
	r.close(i, login, "")
	r.refsChanged(login, before)
	if p.base == defaultBranch {
		r.closeMentioned(login, prose(i.Body))
	}
	if how.DeleteBranch {
		defer p.from.refsChanged(login, p.from.branches())
		p.from.git("update-ref", "-d", "refs/heads/"+p.head)
	}
	return p.mergeSHA
}

// mergeCommit makes a commit that no ref names yet. It is "" if the two conflict.
func (r *Repo) mergeCommit(login, message, base, head string, squash bool) string {
	tree, err := r.command("merge-tree", "--write-tree", base, head).Output()
	if err != nil {
		return ""
	}
	args := []string{"-c", "user.name=" + login, "-c", "user.email=" + login + "@example.com", "commit-tree", strings.TrimSpace(string(tree)), "-p", base}
	if !squash {
		args = append(args, "-p", head)
	}
	return strings.TrimSpace(r.gitInput(message+"\n", args...))
}

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+([\w.-]+/[\w.-]+)?#(\d+)\b`)

// closeMentioned closes the issues that words such as "fixes #7" name.
func (r *Repo) closeMentioned(login, words string) {
	for _, m := range closingKeyword.FindAllStringSubmatch(words, -1) {
		number, _ := strconv.Atoi(m[2])
		if i := r.issue(number); i != nil && cmp.Or(m[1], r.FullName) == r.FullName {
			r.close(i, login, "")
		}
	}
}

// prose is Markdown without its code and HTML, where a keyword closes nothing.
func prose(markdown string) string {
	var out strings.Builder
	source := []byte(markdown)
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		switch words, ok := n.(*ast.Text); {
		case ok && entering:
			out.Write(words.Value(source))
		case !ok || words.SoftLineBreak():
			out.WriteByte('\n')
		}
		if n.Kind() == ast.KindCodeSpan {
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
	return out.String()
}
