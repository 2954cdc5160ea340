package mirror

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/looptick/looptick/internal/sys/ghapi"
)

// ReplyTo identifies the comment that a reply answers.
type ReplyTo struct {
	Issue   int
	Comment int64
	Written time.Time
}

const answerMarker = markerStart + ":answer:%d -->"

// Answers returns the comment that a body claims to reply to.
func Answers(body string) (to int64, ok bool) {
	if !Ours(body) {
		return 0, false
	}
	_, err := fmt.Sscanf(body, answerMarker, &to)
	return to, err == nil
}

// Answer replies to a comment. Only one reply remains, even if several processes call it.
func (m *Mirror) Answer(ctx context.Context, to ReplyTo, markdown string) error {
	mark := fmt.Sprintf(answerMarker, to.Comment)
	marked, err := m.marked(ctx, to.Issue, to.Written, mark)
	m.answered = to.Issue
	if err != nil || slices.ContainsFunc(marked, func(c ghapi.Comment) bool { return m.ours(c.Author) }) {
		return err
	}
	id, err := m.postOnce(ctx, to.Issue, to.Written, mark+"\n"+markdown, false)
	if err != nil {
		return err
	}
	// Nothing reserves a reply, so two processes may have posted. Both keep the first.
	if marked, err = m.marked(ctx, to.Issue, to.Written, mark); err != nil {
		return err
	}
	mine := slices.IndexFunc(marked, func(c ghapi.Comment) bool { return c.ID == id })
	if mine < 0 {
		return nil
	}
	first := slices.IndexFunc(marked, func(c ghapi.Comment) bool { return c.Author == marked[mine].Author || m.ours(c.Author) })
	return m.deleteDuplicates(ctx, marked, marked[first])
}

// DeleteDuplicateReplies keeps only the first reply to each comment. A process leaves a duplicate if
// it crashes between posting a reply and checking for an earlier one.
func (m *Mirror) DeleteDuplicateReplies(ctx context.Context, replies []ghapi.Comment) error {
	for i, first := range replies {
		to, _ := Answers(first.Body)
		duplicates := slices.DeleteFunc(slices.Clone(replies[i+1:]), func(c ghapi.Comment) bool {
			other, _ := Answers(c.Body)
			return other != to || c.Issue != first.Issue
		})
		if err := m.deleteDuplicates(ctx, duplicates, first); err != nil {
			return err
		}
	}
	return nil
}
