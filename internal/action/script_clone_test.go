//go:build full

package action_test

import (
	"net/url"
	"os/exec"
)

// inClone runs a script in a person's new clone, which has Git LFS and can push.
func inClone(w *world, c call) {
	script := c.ReadFile(c.args(1)[0])
	address, err := url.Parse(w.repo.URL)
	c.Check(err)
	address.User = url.UserPassword(writer, w.forge.PersonalToken(writer))
	cmd := exec.Command("sh", "-ec", `git config --global user.name Ann; git config --global user.email ann@example.com
		git config --global lfs.locksverify false; git lfs install --skip-repo >&2; git clone -q "$0" clone; cd clone
		`+script, address.String())
	cmd.Dir, cmd.Stdout, cmd.Stderr = w.t.TempDir(), c.Stdout(), c.Stderr()
	cmd.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + cmd.Dir, "GIT_CONFIG_NOSYSTEM=1"}
	c.Check(cmd.Run())
}
