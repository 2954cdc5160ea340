package scaffold

import (
	"fmt"
	"io/fs"
	"slices"

	"github.com/looptick/looptick/internal/sys/toolchain"
)

// ToolchainGaps returns the toolchains that the loops call, and that the workflow's job lacks or has too old.
func ToolchainGaps(repository fs.FS, workflows []Workflow, loops []Loop) (gaps []Gap) {
	if len(workflows) == 0 || workflows[0].Action == (Action{}) {
		return nil
	}
	w := workflows[0]
	for _, u := range usesOf(repository, loops) {
		if text := w.steps[0].lacks(u); text != "" {
			gaps = append(gaps, Gap{File: w.File, Text: text})
		}
	}
	return gaps
}

func (s step) lacks(u use) string {
	needs := u.loop + " needs " + u.Name + when(u.least != "", " "+u.least+" or later, by "+u.file)
	host := s.action()
	if !host.Host {
		host.Host = true
		has := when(u.InImage, u.ImageVersion) + when(!u.InImage, "none")
		return when(!u.inImage(), fmt.Sprintf("%s, and the container has %s; use %s, after a step with %s", needs, has, host, u.Step()))
	}
	for _, earlier := range slices.Backward(s.before) {
		if t, ok := toolchain.InstalledBy(earlier.Uses); ok && t.Name == u.Name {
			// Go fetches the version that a project asks for.
			version := earlier.With.Value(t.Inputs[0])
			return when(u.Name != "Go" && toolchain.Older(version, u.least), fmt.Sprintf("%s, and the job installs %s; raise `%s`", needs, version, t.Inputs[0]))
		}
		if mentions(earlier.Uses+" "+earlier.Run, u.Programs[0]) {
			return ""
		}
	}
	return when(!u.OnRunner, fmt.Sprintf("%s, which GitHub's runners lack; before looptick's step, add one with %s", needs, u.Step()))
}
