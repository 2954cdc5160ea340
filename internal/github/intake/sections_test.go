package intake

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/looptick/looptick/internal/core/loop"
	"github.com/looptick/looptick/internal/core/spec"
	"github.com/looptick/looptick/internal/sys/ghapi"
)

// busyPull has more files and comments than fit, and looptick's own text in its body.
type busyPull struct{ lookUps int }

func (*busyPull) Issue(context.Context, int) (ghapi.Issue, error) {
	return ghapi.Issue{Title: "Title", Body: "Before.\n<!-- looptick:pull:a#1 -->\nriddle\n<!-- looptick:end:abc:def -->\nAfter."}, nil
}

func (*busyPull) ChangedFiles(context.Context, int) (files []ghapi.ChangedFile, more bool, err error) {
	for i := range 100 {
		files = append(files, ghapi.ChangedFile{Path: fmt.Sprintf("%s/%060d", []string{"held", "open"}[min(i, 1)], i)})
	}
	return files, false, nil
}

func (*busyPull) Comments(_ context.Context, _ int, _ time.Time, visit func(ghapi.Comment) bool) (found []ghapi.Comment, err error) {
	for i := range 200 {
		for _, c := range []ghapi.Comment{
			{Author: "ann", Body: fmt.Sprintf("Remark %d. %0200d", i, 0)},
			{Author: fmt.Sprint("stranger", i), Body: "riddle"},
			{Author: "ann", Bot: true, Body: "riddle"},
			{Author: "ann", Body: "<!-- looptick:a#1 -->\nriddle"},
			{Author: "ann", Body: "/loop continue\nriddle"},
		} {
			if visit(c) {
				found = append(found, c)
			}
		}
	}
	return found, nil
}

func (b *busyPull) CanWrite(_ context.Context, user string) (bool, error) {
	b.lookUps++
	return user == "ann", nil
}

func TestSectionsKeepToTheirBudgets(t *testing.T) {
	var s loop.State
	s.Origin.PR, s.Base.SHA, s.Def.Hide = 1, "base", spec.Globs{"held/**"}
	forge := &busyPull{}
	var all string
	for _, section := range (&Gatherer{Forge: forge}).Sections(t.Context(), s) {
		all += section.Text + "\n"
	}
	for _, want := range []string{"Before.", "After.", "open/", "and more\n", earlierComments, "Remark 199."} {
		if !strings.Contains(all, want) {
			t.Errorf("%q is missing", want)
		}
	}
	if strings.Contains(all, "riddle") || strings.Contains(all, "held/") || len(all) > maxFileList+maxComments+100 || forge.lookUps > maxAuthors {
		t.Errorf("after %d look-ups: %s", forge.lookUps, all)
	}
}
