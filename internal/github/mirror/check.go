package mirror

import (
	"context"
	"fmt"
	"time"
)

// ShowCheck puts the result of a check on a pull request: in the reply to the comment that asked for it, or with no
// such comment in the pull request's one sticky comment.
func (m *Mirror) ShowCheck(ctx context.Context, pull int, comment int64, markdown string) error {
	mark := marker("check")
	if comment != 0 {
		mark = fmt.Sprintf(answerMarker, comment)
	}
	_, err := m.postOnce(ctx, pull, time.Time{}, mark+"\n"+markdown, true)
	return err
}
