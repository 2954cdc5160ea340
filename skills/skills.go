// Package skills holds the skills that `looptick install` gives an editor's agent.
package skills

import "embed"

// Files has NAME/SKILL.md for each skill, in the Agent Skills format.
//
//go:embed */SKILL.md
var Files embed.FS
