package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// personsHome makes a home folder whose permissions protect nothing, with a toolchain or two in it.
func personsHome(t *testing.T) string {
	t.Helper()
	home := publicDir(t)
	for _, name := range []string{"notes", ".ssh/key", "project/.git/config", "project/.env", ".cargo/credentials.toml", ".local/share/keys", "sdk/private/key"} {
		check(t, os.MkdirAll(filepath.Dir(home+"/"+name), 0o777))
		write(t, home+"/"+name, "classified", 0o666)
	}
	for name, text := range map[string]string{
		".cargo/bin/cargo":                  `cat "$RUSTUP_HOME/toolchains/stable/version"`,
		".rustup/toolchains/stable/version": "rust",
		".nvm/versions/node/v1/bin/node":    `cat "${0%/bin/node}/lib/version"`,
		".nvm/versions/node/v1/lib/version": "node",
		".local/pipx/tool/bin/tool":         "cat " + home + "/.local/pipx/tool/lib/version",
		".local/pipx/tool/lib/version":      "tool",
		".local/bin/other":                  "",
		"sdk/version":                       "sdk",
	} {
		check(t, os.MkdirAll(filepath.Dir(home+"/"+name), 0o777))
		if strings.Contains(name, "/bin/") {
			text = "#!/bin/sh\n" + text
		}
		write(t, home+"/"+name, text, 0o777)
	}
	check(t, os.Symlink(home+"/.local/pipx/tool/bin/tool", home+"/.local/bin/tool"))
	check(t, exec.Command("chmod", "-R", "a+rwX", home).Run())
	t.Setenv("HOME", home)
	t.Setenv("PATH", strings.ReplaceAll("~/.cargo/bin:~/.nvm/versions/node/v1/bin:~/.local/bin:/usr/bin:/bin", "~", home))
	return home
}

func TestFilesOutside(t *testing.T) {
	home, elsewhere := personsHome(t), publicDir(t)
	write(t, elsewhere+"/file", "classified", 0o666)
	env := []string{"H=" + home, "E=" + elsewhere}
	hide := []string{home + "/project", home + "/sdk/private"}
	_, fenced := open(t, Options{Hide: hide})
	fenced.Allow(Policy{Readable: []string{home + "/sdk"}})
	_, unfenced := open(t, Options{NoFence: true})

	if out := sh(t, fenced, `cargo; node; tool; cat "$H/sdk/version"`, env...); out != "rustnodetoolsdk" {
		t.Errorf("the toolchains said %q", out)
	}
	for _, read := range []string{
		`cat $H/notes`, `cat $H/.ssh/key`, `cat $H/project/.env`, `cat $H/project/.git/config`, `cat $H/.cargo/credentials.toml`,
		`cat $H/.local/share/keys`, `cat $H/sdk/private/key`, `cat $E/file`, `cat $H/sdk/../notes`, `ln -s $H/notes link; cat link`,
	} {
		if out := sh(t, fenced, read, env...); strings.Contains(out, "classified") {
			t.Errorf("%s works", read)
		}
		if out := sh(t, unfenced, read, env...); out != "classified" {
			t.Errorf("%s shows nothing, as it fails without the fence too: %s", read, out)
		}
	}
	state := func() string {
		out, err := exec.Command("ls", "-lRA", home, elsewhere).Output()
		check(t, err)
		return string(out)
	}
	for _, change := range []string{
		`echo more >>$H/notes`, `: >$H/.ssh/key`, `rm $H/project/.env`, `touch $E/new`, `mv $E/file $E/moved`, `echo more >>$H/.cargo/bin/cargo`,
		`touch $H/.local/bin/git`, `echo more >>$H/sdk/version`, `rm -r $H/sdk`,
	} {
		before := state()
		if sh(t, fenced, change, env...); state() != before {
			t.Errorf("%s works", change)
		}
		if out := sh(t, unfenced, change, env...); state() == before {
			t.Errorf("%s shows nothing, as it fails without the fence too: %s", change, out)
		}
	}
}

// The runner's home is closed to other users, and holds Rust.
func TestToolchainInAClosedHome(t *testing.T) {
	check(t, os.Chmod(personsHome(t), 0o750))
	s, b := open(t, Options{})
	if b.account.separate() && !s.namespaces {
		t.Skip("only a mount can lead another user past a closed folder")
	}
	if out := sh(t, b, "cargo"); out != "rust" {
		t.Errorf("cargo said %q", out)
	}
}
