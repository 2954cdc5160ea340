package sandbox

import (
	"slices"
	"strings"
	"testing"
)

func TestSeatbeltKeepsPathsOutOfTheProfile(t *testing.T) {
	const odd = `/Users/pat/src") (allow default`
	args := seatbelt(&fence{Read: []string{odd}, Hide: []string{odd + "/clone", "/Users/pat"}}, []string{"true"})
	profile := args[slices.Index(args, "-p")+1]
	if strings.Contains(profile, "allow default") {
		t.Errorf("a path is in the profile:\n%s", profile)
	}
	// The last rule that matches decides, so each path must come after those above it.
	want := []string{"-D", "P1=/Users/pat", "-D", "P3=" + odd, "-D", "P5=" + odd + "/clone"}
	rules := `(deny file-read-data (subpath (param "P1")))(allow file-read* file-read-data (subpath (param "P3")))(deny file-read-data (subpath (param "P5")))`
	if !slices.Equal(args[1:7], want) || !strings.Contains(profile, rules) {
		t.Errorf("got %q", args)
	}
}
