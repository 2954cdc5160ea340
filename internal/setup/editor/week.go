package editor

import (
	"errors"
	"io"
	"os"
	"syscall"
	"time"
)

const week = 7 * 24 * time.Hour

// ClaimWeek returns true at most once a week for a repository, even if several hosts start together.
func (p Place) ClaimWeek(repository string, now time.Time) (bool, error) {
	if err := os.MkdirAll(p.State, 0o700); err != nil {
		return false, err
	}
	stamp, err := os.OpenFile(p.kept(repository, "prospected"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return false, err
	}
	defer func() { _ = stamp.Close() }()
	if err := syscall.Flock(int(stamp.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return false, nil
	}
	text, _ := io.ReadAll(stamp) // an unreadable stamp counts as expired
	if last, err := time.Parse(time.RFC3339, string(text)); err == nil && now.Sub(last).Abs() < week {
		return false, nil
	}
	err = stamp.Truncate(0)
	if err == nil {
		_, err = stamp.WriteAt([]byte(now.UTC().Format(time.RFC3339)), 0)
	}
	return err == nil, err
}
