package mirror

import (
	"strings"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/ghapi"
	"github.com/looptick/looptick/internal/sys/lazyregexp"
)

// GitHub's limits on a pull request's title and body.
const (
	maxTitle = 256
	maxBody  = 65_536
)

const notVerified = "[not verified] "

// A description is one delivery's part of the title and body of the loop's pull request. Each delivery
// has its own section of the body, and text that a person wrote is kept.
type description struct {
	run, commit string
	// adds says that the commit is on top of the pull request's earlier ones. Otherwise it replaces them.
	adds   bool
	forced bool
	// draft says that the commit is not delivered yet, so that its section is written again as the run goes on.
	draft bool
	// lastTitle is the title that we gave the pull request before, and subject names this commit.
	lastTitle, subject string
	// report is the section for a pull request's first commit, and addition that for a later one.
	report, addition string
}

// update returns the pull request's text, given its present one.
func (d description) update(old ghapi.Text) ghapi.Text {
	title := strings.TrimPrefix(old.Title, notVerified)
	if title == "" || title == d.lastTitle {
		title = d.title()
	}
	if d.forced {
		title = notVerified + title
	}
	return ghapi.Text{Title: spec.Headline(title, maxTitle), Body: d.body(old.Body)}
}

// title names all of the pull request's commits.
func (d description) title() string {
	switch {
	case !d.adds || d.lastTitle == "":
		return d.subject
	case strings.Contains(d.lastTitle, strings.TrimSuffix(d.subject, ".")):
		return d.lastTitle
	default:
		return spec.Headline(strings.TrimSuffix(d.lastTitle, ".")+"; "+d.subject, maxTitle-len(notVerified))
	}
}

// A section ends with its commit and a digest of its text, which shows whether a person has edited it.
var section = lazyregexp.MustCompile(`(?s)` + markerStart + `:pull:\S+ -->\r?\n(.*?)` + markerStart + `:end:\w+:(\w+) -->`)

func (d description) section(text string) string {
	of := d.commit
	if d.draft {
		of = "draft"
	}
	return marker("pull:"+d.run) + "\n" + text + "\n" + marker("end:"+of+":"+digest(text))
}

// digest ignores spacing, since GitHub's editor changes the line ends of the whole body.
func digest(text string) string { return loop.Digest(strings.Join(strings.Fields(text), " ")) }

func (d description) body(old string) string {
	if strings.Contains(old, markerStart+":end:"+d.commit+":") {
		return old
	}
	kept, text := old, d.addition
	if !d.adds || old == "" {
		kept, text = withoutUnedited(old), d.report
	}
	body := strings.TrimSpace(strings.TrimSpace(kept) + "\n\n" + d.section(text))
	if len(body) > maxBody && old != "" {
		return old // The run's comment and history still report the commit.
	}
	return body
}

// withoutUnedited removes the sections that are still as we wrote them.
func withoutUnedited(body string) string {
	for _, m := range section.FindAllStringSubmatch(body, -1) {
		if digest(m[1]) == m[2] {
			body = strings.Replace(body, m[0], "", 1)
		}
	}
	return body
}
