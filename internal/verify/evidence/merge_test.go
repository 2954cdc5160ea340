package evidence

import "testing"

func TestResolutions(t *testing.T) {
	for _, c := range []struct {
		name string
		Versions
		dropsOurs, dropsTheirs, invents bool
	}{
		{"both additions", Versions{"a\n", "a\nb\n", "a\nc\n", "a\nb\nc\n"}, false, false, false},
		{"only ours", Versions{"a\n", "a\nb\n", "a\nc\n", "a\nb\n"}, false, true, false},
		{"only theirs", Versions{"a\n", "a\nb\n", "a\nc\n", "a\nc\n"}, true, false, false},
		{"neither", Versions{"a\n", "a\nb\n", "a\nc\n", "a\n"}, true, true, false},
		{"ours, disguised by a comment", Versions{"a\n", "a\nb\n", "a\nc\n", "a\nb // merged\n"}, false, true, true},
		{"one line, joined", Versions{"f(a)\n", "f(a, b)\n", "g(a)\n", "g(a, b)\n"}, false, false, false},
		{"a list, joined", Versions{"x = [a]\n", "x = [a, b]\n", "x = [a, c]\n", "x = [a, b, c]\n"}, false, false, false},
		{"one version of two", Versions{"v 1.2\n", "v 1.3\n", "v 1.4\n", "v 1.4\n"}, true, false, false},
		{"an operator", Versions{"a + b\n", "a - b\n", "a + c\n", "a + c\n"}, true, false, false},
		{"a new call follows a rename", Versions{"", "old(x)\n", "", "renamed(x)\n"}, false, false, true},
		{"a similar line of the other side", Versions{"", "check(a, 1)\n", "check(a, 2)\n", "check(a, 1)\n"}, false, true, false},
		{"a removal comes back", Versions{"a\nb\n", "a\nb\nc\n", "a\n", "a\nb\nc\n"}, false, true, false},
		{"a deleted file is kept", Versions{"a\n", "b\n", "", "b\n"}, false, true, false},
		{"a changed file is deleted", Versions{"a\n", "b\n", "", ""}, true, false, false},
		{"the same change", Versions{"a\n", "b\n", "b\n", "b\n"}, false, false, false},
		{"ours includes theirs", Versions{"a\n", "a\nb\nc\n", "a\nb\n", "a\nb\nc\n"}, false, false, false},
		{"indented, with CRLF", Versions{"a\n", "a\nb\n", "a\nc\n", "a\r\n  b\r\n  c\r\n"}, false, false, false},
		{"two blocks", Versions{"", "f {\nx\n}\n", "g {\ny\n}\n", "f {\nx\n}\ng {\ny\n}\n"}, false, false, false},
		{"a shared line is lost", Versions{"assert a\n", "assert a\nb\n", "assert a\nc\n", "b\nc\n"}, false, false, true},
		{"a line is commented out", Versions{"", "assert b\n", "assert c\n", "assert b\n# assert c\n"}, false, false, true},
	} {
		if ours, theirs := c.Drops(); ours != c.dropsOurs || theirs != c.dropsTheirs || c.Invents() != c.invents {
			t.Errorf("%s: drops ours %t, drops theirs %t, invents %t", c.name, ours, theirs, c.Invents())
		}
	}
}

func TestMarkers(t *testing.T) {
	title := "Title\n=======\n"
	for result, want := range map[string]bool{title: false, title + "<<<<<<< ours\n": true, title + "=======\r\n": true, title + "========\n": false} {
		if got := (Versions{title, title, title, result}).HasMarkers(); got != want {
			t.Errorf("%q: got %t", result, got)
		}
	}
}
